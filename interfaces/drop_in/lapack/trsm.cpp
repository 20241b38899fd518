#include "interfaces/drop_in/lapack/caller.hpp"

namespace inlay::drop_in {

Counts trsm_counts;
Counts trmm_counts;

namespace lapack {
namespace {

template <class Routine, class T>
bool triangular(const Caller& caller, Given<Side> side, Given<Triangle> triangle, Given<Op> op,
                Given<Diagonal> diagonal, Index m, Index n, T alpha, In a, Index lda, Out b,
                Index ldb) {
    const Index order = side.value == Side::left ? m : n;
    const Routine routine{side.value, seen_through(op.value, triangle.value), diagonal.value,
                          alpha};
    const std::array arrays{array_for(op.value, a, order, order, lda), Array{b, m, n, ldb}};
    return caller.offer({routine, arrays}, {{1, side.valid},
                                            {2, triangle.valid},
                                            {3, op.valid},
                                            {4, diagonal.valid},
                                            {5, m >= 0},
                                            {6, n >= 0},
                                            {9, caller.has_room(arrays[0])},
                                            {11, caller.has_room(arrays[1])}});
}

}  // namespace

#define EXPORT_AS(p, name, Routine, T)                                                            \
    INLAY_EXPORT(p##name##_, name, p,                                                             \
                 (Flag side, Flag triangle, Flag op, Flag diagonal, Int m, Int n, In alpha, In a, \
                  Int lda, Out b, Int ldb),                                                       \
                 (side, triangle, op, diagonal, m, n, alpha, a, lda, b, ldb), is_small(*m, *n),   \
                 triangular<routines::Routine<T>>(                                                \
                     Caller(call), side_of(side), triangle_of(triangle), op_of(op),               \
                     diagonal_of(diagonal), *m, *n, value_of<T>(alpha), a, *lda, b, *ldb))        \
    INLAY_EXPORT(                                                                                 \
        cblas_##p##name, name, p,                                                                 \
        (int order, int side, int triangle, int op, int diagonal, Word m, Word n,                 \
         CblasScalar<T> alpha, In a, Word lda, Out b, Word ldb),                                  \
        (order, side, triangle, op, diagonal, m, n, alpha, a, lda, b, ldb), is_small(m, n),       \
        triangular<routines::Routine<T>>(Caller(call, order), side_of(side),                      \
                                         triangle_of(triangle), op_of(op), diagonal_of(diagonal), \
                                         m, n, value_of<T>(alpha), a, lda, b, ldb))
#define EXPORT(p, T) EXPORT_AS(p, trsm, Trsm, T) EXPORT_AS(p, trmm, Trmm, T)
INLAY_FOR_EACH_LETTER(EXPORT)
#undef EXPORT

}  // namespace lapack
}  // namespace inlay::drop_in
