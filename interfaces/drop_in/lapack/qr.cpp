#include "interfaces/drop_in/lapack/workspace.hpp"

namespace inlay::drop_in {

Counts geqrf_counts;
Counts ormqr_counts;
Counts orgqr_counts;
Counts gels_counts;

namespace lapack {
namespace {

/// These routines take T for real matrices and C for complex ones, and not the other.
template <class T>
bool is_plain_or_adjoint(Given<Op> op) {
    return op.valid && op.value != (is_complex<T> ? Op::transpose : Op::adjoint);
}

template <class T>
std::span<T> tau_at(Out tau, Index count) {
    return {static_cast<T*>(tau), std::size_t(std::max<Index>(0, count))};
}

template <class T>
bool geqrf(const Caller& caller, const Array& a, Out tau, bool enough, Info info) {
    return caller.offer({routines::Geqrf<T>{tau_at<T>(tau, std::min(a.rows, a.cols))}, {a}},
                        {{1, a.rows >= 0}, {2, a.cols >= 0}, {4, caller.has_room(a)}, {7, enough}},
                        info);
}

template <class T>
bool ormqr(const Caller& caller, Given<Side> side, Given<Op> op, Index k, Out a, Index lda, Out tau,
           const Array& c, bool enough, Info info) {
    const bool left = side.value == Side::left;
    const Array reflectors{a, left ? c.rows : c.cols, k, lda};
    return caller.offer(
        {routines::Ormqr<T>{side.value, op.value, tau_at<T>(tau, k)}, {reflectors, c}},
        {{1, side.valid},
         {2, is_plain_or_adjoint<T>(op)},
         {3, c.rows >= 0},
         {4, c.cols >= 0},
         {5, k >= 0 && k <= reflectors.rows},
         {7, caller.has_room(reflectors)},
         {10, caller.has_room(c)},
         {12, enough}},
        info);
}

template <class T>
bool orgqr(const Caller& caller, const Array& a, Index k, Out tau, bool enough, Info info) {
    return caller.offer({routines::Orgqr<T>{tau_at<T>(tau, k)}, {a}},
                        {{1, a.rows >= 0},
                         {2, a.cols >= 0 && a.cols <= a.rows},
                         {3, k >= 0 && k <= a.cols},
                         {5, caller.has_room(a)},
                         {8, enough}},
                        info);
}

WorkspaceNeed need_of_gels(Index order, Index nrhs) {
    return need_of(order + std::max(order, nrhs), order);
}

template <class T>
bool gels(const Caller& caller, Given<Op> op, const Array& a, const Array& b, bool enough,
          Info info) {
    return caller.offer({routines::Gels<T>{op.value}, {a, b}},
                        {{1, is_plain_or_adjoint<T>(op)},
                         {2, a.rows >= 0},
                         {3, a.cols >= 0},
                         {4, b.cols >= 0},
                         {6, caller.has_room(a)},
                         {8, caller.has_room(b)},
                         {10, enough}},
                        info);
}

}  // namespace

#define EXPORT(p, multiply, generate, T)                                                           \
    INLAY_EXPORT_WITH_WORKSPACE(                                                                   \
        p##geqrf_, geqrf, p, T,                                                                    \
        (Int m, Int n, Out a, Int lda, Out tau, Out work, Int lwork, Integer * info),              \
        (m, n, a, lda, tau, work, lwork, info), is_small(*m, *n), need_of(*n, std::min(*m, *n)),   \
        geqrf<T>(Caller(call), {a, *m, *n, *lda}, tau, enough || (*m == 0 && *lwork > 0), info))   \
    INLAY_EXPORT_WITH_WORKSPACE(multiply, ormqr, p, T,                                             \
                                (Flag side, Flag op, Int m, Int n, Int k, Out a, Int lda, Out tau, \
                                 Out c, Int ldc, Out work, Int lwork, Integer * info),             \
                                (side, op, m, n, k, a, lda, tau, c, ldc, work, lwork, info),       \
                                is_small(*m, *n),                                                  \
                                need_of(side_of(side).value == Side::left ? *n : *m, *k),          \
                                ormqr<T>(Caller(call), side_of(side), op_of(op), *k, a, *lda, tau, \
                                         {c, *m, *n, *ldc}, enough, info))                         \
    INLAY_EXPORT_WITH_WORKSPACE(                                                                   \
        generate, orgqr, p, T,                                                                     \
        (Int m, Int n, Int k, Out a, Int lda, Out tau, Out work, Int lwork, Integer * info),       \
        (m, n, k, a, lda, tau, work, lwork, info), is_small(*m, *n), need_of(*n, *k),              \
        orgqr<T>(Caller(call), {a, *m, *n, *lda}, *k, tau, enough, info))                          \
    INLAY_EXPORT_WITH_WORKSPACE(p##gels_, gels, p, T,                                              \
                                (Flag op, Int m, Int n, Int nrhs, Out a, Int lda, Out b, Int ldb,  \
                                 Out work, Int lwork, Integer * info),                             \
                                (op, m, n, nrhs, a, lda, b, ldb, work, lwork, info),               \
                                is_small(*m, *n, *nrhs), need_of_gels(std::min(*m, *n), *nrhs),    \
                                gels<T>(Caller(call), op_of(op), {a, *m, *n, *lda},                \
                                        {b, std::max(*m, *n), *nrhs, *ldb}, enough, info))
// NOLINTBEGIN(readability-identifier-naming): the names are LAPACK's
EXPORT(s, sormqr_, sorgqr_, float)
EXPORT(d, dormqr_, dorgqr_, double)
EXPORT(c, cunmqr_, cungqr_, std::complex<float>)
EXPORT(z, zunmqr_, zungqr_, std::complex<double>)
// NOLINTEND(readability-identifier-naming)
#undef EXPORT

}  // namespace lapack
}  // namespace inlay::drop_in
