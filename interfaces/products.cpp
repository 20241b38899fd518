// GEMM, copies and broadcasts.

#include "algorithms/entrywise.hpp"
#include "algorithms/gemm.hpp"
#include "codelets/gemm.hpp"
#include "inlay/routines.hpp"
#include "interfaces/tiling.hpp"
#include "runtime/error.hpp"

namespace inlay::async {
namespace {

using detail::Agreed;
using detail::Argument;
using detail::Call;
using detail::input;
using detail::output;

void require_product(const Argument& a, const Argument& b, const Argument& c) {
    require(a.view.cols == b.view.rows, "{} and {}: the inner dimensions differ", a.described(),
            b.described());
    require(c.shape() == Shape{a.view.rows, b.view.cols}, "{}, and the product is {} x {}",
            c.described(), a.view.rows, b.view.cols);
}

void require_broadcast(const Argument& from, const Argument& to) {
    const auto fits = [](Index extent, Index wanted) { return extent == wanted || extent == 1; };
    require(fits(from.view.rows, to.view.rows) && fits(from.view.cols, to.view.cols),
            "{} and {}: the first does not broadcast to the second", from.described(),
            to.described());
}

template <class From, class To>
Future<> prepare_expand(Call& call) {
    const Call::Arguments& all = call.arguments();
    require_broadcast(all[0], all[1]);
    call.agree();  // the tiles follow the layout, which for a root's matrix is known only now
    const auto from = call.tiled<From>(all[0], tiling_for_sweep(call, all[0]));
    const auto to = call.tiled<To>(all[1], tiling_for_sweep(call, all[1]));
    return Future<>(call.start([=](Graph& graph) { inlay::expand(graph, 1, from, to); }));
}

template <class From, class To>
Future<> prepare_copy(Call& call) {
    const Call::Arguments& all = call.arguments();
    require(all[0].shape() == all[1].shape(), "{} and {}", all[0].described(), all[1].described());
    return prepare_expand<From, To>(call);
}

/// The matrices are A, B, the output, and perhaps a C to broadcast.
template <class In, class Out>
Future<> prepare_gemm(Call& call, Compute<Out> alpha, Compute<Out> beta, Math math) {
    const Call::Arguments& all = call.arguments();
    require_product(all[0], all[1], all[2]);
    if (all.size() > 3) require_broadcast(all[3], all[2]);
    if (Narrow<Out> && all[2].distributed()) call.needs_copy(2 * all[2].local_bytes());
    call.note_math(math);
    const detail::ProductTilings tilings = tilings_for_product(
        call, all[0], all[1], all[2],
        std::bind_front(&codelets::Gemm<In, Out>::cost, codelets::Gemm<In, Out>{}));
    const auto a = call.tiled<In>(all[0], tilings.a);
    const auto b = call.tiled<In>(all[1], tilings.b);
    const auto y = call.tiled<Out>(all[2], tilings.c);
    std::optional<TiledMatrix<Out>> c;
    if (all.size() > 3 && beta != Compute<Out>(0))
        c = call.tiled<Out>(all[3],
                            all[3].distributed() ? tiling_for_sweep(call, all[3]) : tilings.c);
    return Future<>(call.start([=](Graph& graph) {
        if (c) inlay::expand(graph, Wide<Out>(beta), *c, y);
        inlay::gemm(graph, alpha, a, b, c ? Compute<Out>(1) : beta, y, math);
    }));
}

template <class In, class Out>
Future<> multiply(const Runtime& runtime, Compute<Out> alpha, Compute<Out> beta,
                  Call::Arguments matrices, Math math) {
    return Call::make(runtime, "gemm", std::move(matrices), prepare_gemm<In, Out>,
                      Agreed("alpha", alpha), Agreed("beta", beta), Agreed("the math", math));
}

}  // namespace

template <class In, ProductOf<In> Out>
Future<> gemm(const Runtime& runtime, Compute<Out> alpha, const ConstMatrix<In>& a,
              const ConstMatrix<In>& b, Compute<Out> beta, const Matrix<Out>& c, Math math) {
    return multiply<In, Out>(runtime, alpha, beta, {input("A", a), input("B", b), output("C", c)},
                             math);
}

template <class In, ProductOf<In> Out>
Future<> gemm(const Runtime& runtime, Compute<Out> alpha, const ConstMatrix<In>& a,
              const ConstMatrix<In>& b, Compute<Out> beta, const ConstMatrix<Out>& c,
              const Matrix<Out>& y, Math math) {
    return multiply<In, Out>(runtime, alpha, beta,
                             {input("A", a), input("B", b), output("Y", y), input("C", c)}, math);
}

template <class From, ConversionOf<From> To>
Future<> copy(const Runtime& runtime, const ConstMatrix<From>& a, const Matrix<To>& b) {
    return Call::make(runtime, "copy", {input("A", a), output("B", b)}, prepare_copy<From, To>);
}

template <class From, ConversionOf<From> To>
Future<> expand(const Runtime& runtime, const ConstMatrix<From>& a, const Matrix<To>& b) {
    return Call::make(runtime, "expand", {input("A", a), output("B", b)}, prepare_expand<From, To>);
}

template <class From, ConversionOf<From> To>
Future<> scatter(const Runtime& runtime, const ConstMatrix<From>& local, int root,
                 const Matrix<To>& distributed) {
    const Argument b = output("B", distributed);
    const int rank = detail::usable_session(runtime)->engine.ranks().rank();
    return Call::make(runtime, "scatter", {on_root(input("A", local), root, rank, b.shape()), b},
                      prepare_copy<From, To>);
}

template <class From, ConversionOf<From> To>
Future<> gather(const Runtime& runtime, const ConstMatrix<From>& distributed, int root,
                const Matrix<To>& local) {
    const Argument a = input("A", distributed);
    const int rank = detail::usable_session(runtime)->engine.ranks().rank();
    return Call::make(runtime, "gather", {a, on_root(output("B", local), root, rank, a.shape())},
                      prepare_copy<From, To>);
}

#define INSTANTIATE(In, Out)                                                                \
    template Future<> gemm(const Runtime&, Compute<Out>, const ConstMatrix<In>&,            \
                           const ConstMatrix<In>&, Compute<Out>, const Matrix<Out>&, Math); \
    template Future<> gemm(const Runtime&, Compute<Out>, const ConstMatrix<In>&,            \
                           const ConstMatrix<In>&, Compute<Out>, const ConstMatrix<Out>&,   \
                           const Matrix<Out>&, Math);
INLAY_FOR_EACH_PRODUCT(INSTANTIATE)
#undef INSTANTIATE
#define INSTANTIATE(From, To)                                                                    \
    template Future<> copy(const Runtime&, const ConstMatrix<From>&, const Matrix<To>&);         \
    template Future<> expand(const Runtime&, const ConstMatrix<From>&, const Matrix<To>&);       \
    template Future<> scatter(const Runtime&, const ConstMatrix<From>&, int, const Matrix<To>&); \
    template Future<> gather(const Runtime&, const ConstMatrix<From>&, int, const Matrix<To>&);
INLAY_FOR_EACH_CONVERSION(INSTANTIATE)
#undef INSTANTIATE

}  // namespace inlay::async
