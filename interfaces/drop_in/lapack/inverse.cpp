#include "interfaces/drop_in/lapack/workspace.hpp"

namespace inlay::drop_in {

Counts trtri_counts;
Counts getri_counts;

namespace lapack {
namespace {

template <class T>
bool trtri(const Caller& caller, Given<Triangle> triangle, Given<Diagonal> diagonal, const Array& a,
           Info info) {
    return caller.offer(
        {routines::Trtri<T>{triangle.value, diagonal.value}, {a}},
        {{1, triangle.valid}, {2, diagonal.valid}, {3, a.rows >= 0}, {5, caller.has_room(a)}},
        info);
}

template <class T>
bool getri(const Caller& caller, const Array& a, const auto* pivots, bool enough, Info info) {
    return caller.offer(routines::Getri<T>{}, {a},
                        {{1, a.rows >= 0}, {3, caller.has_room(a)}, {6, enough}}, pivots, info);
}

}  // namespace

#define EXPORT(p, T)                                                                    \
    INLAY_EXPORT(p##trtri_, trtri, p,                                                   \
                 (Flag triangle, Flag diagonal, Int n, Out a, Int lda, Integer * info), \
                 (triangle, diagonal, n, a, lda, info), is_small(*n, *n),               \
                 trtri<T>(Caller(call), triangle_of(triangle), diagonal_of(diagonal),   \
                          {a, *n, *n, *lda}, info))                                     \
    INLAY_EXPORT_WITH_WORKSPACE(                                                        \
        p##getri_, getri, p, T,                                                         \
        (Int n, Out a, Int lda, Int pivots, Out work, Int lwork, Integer * info),       \
        (n, a, lda, pivots, work, lwork, info), is_small(*n, *n), need_of(*n, *n),      \
        getri<T>(Caller(call), {a, *n, *n, *lda}, pivots, enough, info))
INLAY_FOR_EACH_LETTER(EXPORT)
#undef EXPORT

}  // namespace lapack
}  // namespace inlay::drop_in
