#include "interfaces/drop_in/lapack/caller.hpp"

namespace inlay::drop_in {

Counts getrf_counts;
Counts getrs_counts;
Counts gesv_counts;

namespace lapack {
namespace {

template <class T>
bool getrf(const Caller& caller, const Array& a, auto* pivots, Info info) {
    return caller.offer(routines::Getrf<T>{}, {a},
                        {{1, a.rows >= 0}, {2, a.cols >= 0}, {4, caller.has_room(a)}}, pivots,
                        info);
}

template <class T>
bool getrs(const Caller& caller, Given<Op> op, const Array& a, const auto* pivots, const Array& b,
           Info info) {
    return caller.offer(routines::Getrs<T>{op.value}, {a, b},
                        {{1, op.valid},
                         {2, a.rows >= 0},
                         {3, b.cols >= 0},
                         {5, caller.has_room(a)},
                         {8, caller.has_room(b)}},
                        pivots, info);
}

template <class T>
bool gesv(const Caller& caller, const Array& a, auto* pivots, const Array& b, Info info) {
    return caller.offer(
        routines::Gesv<T>{}, {a, b},
        {{1, a.rows >= 0}, {2, b.cols >= 0}, {4, caller.has_room(a)}, {7, caller.has_room(b)}},
        pivots, info);
}

}  // namespace

#define EXPORT(p, T)                                                                              \
    INLAY_EXPORT(p##getrf_, getrf, p,                                                             \
                 (Int m, Int n, Out a, Int lda, Integer * pivots, Integer * info),                \
                 (m, n, a, lda, pivots, info), is_small(*m, *n),                                  \
                 getrf<T>(Caller(call), {a, *m, *n, *lda}, pivots, info))                         \
    INLAY_EXPORT(                                                                                 \
        p##getrs_, getrs, p,                                                                      \
        (Flag op, Int n, Int nrhs, Out a, Int lda, Int pivots, Out b, Int ldb, Integer * info),   \
        (op, n, nrhs, a, lda, pivots, b, ldb, info), is_small(*n, *nrhs),                         \
        getrs<T>(Caller(call), op_of(op), {a, *n, *n, *lda}, pivots, {b, *n, *nrhs, *ldb}, info)) \
    INLAY_EXPORT(                                                                                 \
        p##gesv_, gesv, p,                                                                        \
        (Int n, Int nrhs, Out a, Int lda, Integer * pivots, Out b, Int ldb, Integer * info),      \
        (n, nrhs, a, lda, pivots, b, ldb, info), is_small(*n, *nrhs),                             \
        gesv<T>(Caller(call), {a, *n, *n, *lda}, pivots, {b, *n, *nrhs, *ldb}, info))
INLAY_FOR_EACH_LETTER(EXPORT)
#undef EXPORT

}  // namespace lapack
}  // namespace inlay::drop_in
