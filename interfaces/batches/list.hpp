#pragma once
// What each routine does with the items of one task.

#include "algorithms/batched/linear_systems.hpp"
#include "codelets/batched/batched_gemm.hpp"
#include "codelets/batched/decompose_items.hpp"
#include "codelets/batched/reflect_items.hpp"
#include "codelets/batched/solve_items.hpp"
#include "interfaces/batches/batches.hpp"
#include "interfaces/routines/list.hpp"

/// The routines of one type that take batches, as (name, description). So does GEMM.
#define INLAY_BATCHED_ROUTINES(APPLY) \
    APPLY(trsm, Trsm)                 \
    APPLY(getrf, Getrf)               \
    APPLY(getrs, Getrs)               \
    APPLY(gesv, Gesv)                 \
    APPLY(getri, Getri)               \
    APPLY(potrf, Potrf)               \
    APPLY(potrs, Potrs)               \
    APPLY(posv, Posv)                 \
    APPLY(geqrf, Geqrf)               \
    APPLY(ormqr, Ormqr)               \
    APPLY(orgqr, Orgqr)               \
    APPLY(gels, Gels)                 \
    APPLY(heev, Heev)                 \
    APPLY(svd, Svd)

namespace inlay::routines {

template <class In, class Out>
void run_on_items(const Gemm<In, Out>& gemm, const BatchWorker& on, Items<const In> a,
                  Items<const In> b, Items<Out> c) {
    if (a.empty()) return on(codelets::CopyItems<Out>{gemm.beta}, c, c);
    on(codelets::GemmItems<In, Out>{{gemm.alpha, gemm.beta, a.conjugated, b.conjugated, gemm.math}},
       a, b, c);
}
template <class In, class Out>
BatchNeeds needs_of_items(const Gemm<In, Out>& /*gemm*/, const Argument& a, const Argument& b,
                          const Argument& c) {
    for (const detail::View& factor : {a.view, b.view}) {
        require(!factor.conjugated || factor.layout != c.view.layout,
                "an adjoint in a batch must be of a matrix with C's layout");
    }
    return {.on_a_core = 1, .on_a_gpu = 1, .spans_gpu = true};
}

constexpr const char* has_bad_pivot = "has a pivot that is not one of its rows";

template <class T>
void run_on_items(const Trsm<T>& trsm, const BatchWorker& on, Items<const T> a, Items<T> b) {
    BatchedSystems<T>::trsm(on, trsm.side, trsm.triangle, trsm.diagonal, trsm.alpha, a, b);
}

template <class T>
void run_on_items(const Getrf<T>& /*getrf*/, const BatchWorker& on, Items<T> a,
                  Items<Index> pivots) {
    BatchedSystems<T>::getrf(on, a, pivots);
}

template <class T>
void run_on_items(const Getrs<T>& getrs, const BatchWorker& on, Items<const T> a, Items<T> b,
                  Items<const Index> pivots) {
    BatchedSystems<T>::getrs(on, getrs.op, a, pivots, b);
}
template <class T>
BatchNeeds needs_of_items(const Getrs<T>& /*getrs*/, const Argument& /*a*/, const Argument& /*b*/) {
    return {.refusal = has_bad_pivot};
}

template <class T>
void run_on_items(const Gesv<T>& /*gesv*/, const BatchWorker& on, Items<T> a, Items<T> b,
                  Items<Index> pivots) {
    BatchedSystems<T>::gesv(on, a, pivots, b);
}
template <class T>
BatchNeeds needs_of_items(const Gesv<T>& gesv, const Argument& a, const Argument& /*b*/) {
    const Index pivots = gesv.pivots.empty() ? a.view.rows * Index(sizeof(Index)) : 0;
    return {.core_workspace = pivots, .gpu_workspace = pivots};
}

template <class T>
void run_on_items(const Getri<T>& /*getri*/, const BatchWorker& on, Items<T> a,
                  Items<const Index> pivots) {
    BatchedSystems<T>::getri(on, a, pivots);
}
template <class T>
BatchNeeds needs_of_items(const Getri<T>& /*getri*/, const Argument& a) {
    return {
        .gpu_workspace = a.view.rows > codelets::largest_in_registers ? Index(a.local_bytes()) : 0,
        .refusal = has_bad_pivot};
}

template <class T>
void run_on_items(const Potrf<T>& potrf, const BatchWorker& on, Items<T> a) {
    BatchedSystems<T>::potrf(on, potrf.triangle, a);
}

template <class T>
void run_on_items(const Potrs<T>& potrs, const BatchWorker& on, Items<const T> a, Items<T> b) {
    BatchedSystems<T>::potrs(on, potrs.triangle, a, b);
}

template <class T>
void run_on_items(const Posv<T>& posv, const BatchWorker& on, Items<T> a, Items<T> b) {
    BatchedSystems<T>::posv(on, posv.triangle, a, b);
}

/// Reflectors are applied one at a time.
constexpr BatchNeeds needs_to_reflect{.on_a_core = 0.2, .on_a_gpu = 0.02};

template <class T>
void run_on_items(const Geqrf<T>& /*geqrf*/, const BatchWorker& on, Items<T> a, Items<T> tau) {
    on(codelets::FactorItemsQr<T>{}, a, tau);
}
template <class T>
BatchNeeds needs_of_items(const Geqrf<T>& /*geqrf*/, const Argument& /*a*/) {
    return needs_to_reflect;
}

/// C Q is the transpose of Q^T C^T.
template <class T>
void run_on_items(const Ormqr<T>& ormqr, const BatchWorker& on, Items<const T> a, Items<T> c,
                  Items<const T> tau) {
    const bool left = ormqr.side == Side::left;
    on(codelets::ApplyItemsQ<T>{left != (ormqr.op == Op::none),
                                left == (ormqr.op == Op::transpose)},
       a, tau, left ? c : c.transposed());
}
template <class T>
BatchNeeds needs_of_items(const Ormqr<T>& /*ormqr*/, const Argument& /*a*/, const Argument& /*c*/) {
    return needs_to_reflect;
}

template <class T>
void run_on_items(const Orgqr<T>& /*orgqr*/, const BatchWorker& on, Items<T> a,
                  Items<const T> tau) {
    on(codelets::FormItemsQ<T>{}, a, tau);
}
template <class T>
BatchNeeds needs_of_items(const Orgqr<T>& /*orgqr*/, const Argument& /*a*/) {
    return needs_to_reflect;
}

template <class T>
void run_on_items(const Gels<T>& gels, const BatchWorker& on, Items<T> a, Items<T> b) {
    const bool wide = a.rows() < a.cols();
    on(codelets::FitItems<T>{wide == (gels.op == Op::none), wide != (gels.op == Op::transpose)},
       wide ? a.transposed() : a, b);
}
template <class T>
BatchNeeds needs_of_items(const Gels<T>& /*gels*/, const Argument& a, const Argument& /*b*/) {
    BatchNeeds needs = needs_to_reflect;
    needs.gpu_workspace = a.info().steps() * Index(sizeof(T));
    return needs;
}

template <class T>
void run_on_items(const Heev<T>& heev, const BatchWorker& on, Items<T> a, Items<Real<T>> values) {
    on(codelets::HeevItems<T>{heev.triangle, heev.job == Job::vectors}, a, values);
}
template <class T>
BatchNeeds needs_of_items(const Heev<T>& heev, const Argument& a) {
    require(heev.spectrum.kind == Spectrum{}.kind, "a batch gives all eigenvalues");
    return {.on_a_core = 0.1,
            .on_a_gpu = 0.01,
            .single_steps = 4,
            .gpu_workspace = codelets::HeevItems<T>::workspace(a.view.rows)};
}

template <class T>
void run_on_items(const Svd<T>& /*svd*/, const BatchWorker& on, Items<const T> a, Items<T> u,
                  Items<T> vh, Items<Real<T>> values) {
    on(codelets::SvdItems<T>{}, a, u, vh, values);
}
template <class T>
BatchNeeds needs_of_items(const Svd<T>& /*svd*/, const Argument& a, const Argument& /*u*/,
                          const Argument& /*vh*/) {
    using Step = codelets::SvdItems<T>;
    const bool small = std::max(a.view.rows, a.view.cols) <= Step::largest_on_a_gpu;
    return {.on_a_core = 0.05,
            .on_a_gpu = small ? 0.01 : 0,
            .single_steps = 4,
            .gpu_workspace = Step::workspace(a.shape()),
            .refusal = "has singular values on which the iteration does not end"};
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define INLAY_BATCH_CALLS(linkage, Description)                                                   \
    linkage template decltype(start_batch<Description<float>>) start_batch<Description<float>>;   \
    linkage template decltype(start_batch<Description<double>>) start_batch<Description<double>>; \
    linkage template decltype(start_batch<Description<std::complex<float>>>)                      \
        start_batch<Description<std::complex<float>>>;                                            \
    linkage template decltype(start_batch<Description<std::complex<double>>>)                     \
        start_batch<Description<std::complex<double>>>;
// NOLINTEND(bugprone-macro-parentheses)

// list.cpp has them.
#define INLAY_DECLARE(name, Description) INLAY_BATCH_CALLS(extern, Description)
INLAY_BATCHED_ROUTINES(INLAY_DECLARE)
#undef INLAY_DECLARE

}  // namespace inlay::routines
