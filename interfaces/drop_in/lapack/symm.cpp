#include "interfaces/drop_in/lapack/caller.hpp"

namespace inlay::drop_in {

Counts symm_counts;
Counts hemm_counts;

namespace lapack {
namespace {

template <class Routine, class T>
bool symm(const Caller& caller, Given<Side> side, Given<Triangle> triangle, Index m, Index n,
          T alpha, In a, Index lda, In b, Index ldb, T beta, Out c, Index ldc) {
    const Index order = side.value == Side::left ? m : n;
    const std::array arrays{array_for(Op::none, a, order, order, lda),
                            array_for(Op::none, b, m, n, ldb), Array{c, m, n, ldc}};
    return caller.offer({Routine{side.value, triangle.value, alpha, beta}, arrays},
                        {{1, side.valid},
                         {2, triangle.valid},
                         {3, m >= 0},
                         {4, n >= 0},
                         {7, caller.has_room(arrays[0])},
                         {9, caller.has_room(arrays[1])},
                         {12, caller.has_room(arrays[2])}});
}

}  // namespace

#define EXPORT(p, name, Routine, T, Factor)                                                       \
    INLAY_EXPORT(p##name##_, name, p,                                                             \
                 (Flag side, Flag triangle, Int m, Int n, In alpha, In a, Int lda, In b, Int ldb, \
                  In beta, Out c, Int ldc),                                                       \
                 (side, triangle, m, n, alpha, a, lda, b, ldb, beta, c, ldc), is_small(*m, *n),   \
                 symm<routines::Routine<T>>(Caller(call), side_of(side), triangle_of(triangle),   \
                                            *m, *n, value_of<T>(alpha), a, *lda, b, *ldb,         \
                                            value_of<T>(beta), c, *ldc))                          \
    INLAY_EXPORT(cblas_##p##name, name, p,                                                        \
                 (int order, int side, int triangle, Word m, Word n, CblasScalar<T> alpha, In a,  \
                  Word lda, In b, Word ldb, CblasScalar<T> beta, Out c, Word ldc),                \
                 (order, side, triangle, m, n, alpha, a, lda, b, ldb, beta, c, ldc),              \
                 is_small(m, n),                                                                  \
                 symm<routines::Routine<T>>(Caller(call, order), side_of(side),                   \
                                            triangle_of(triangle), m, n, value_of<T>(alpha), a,   \
                                            lda, b, ldb, value_of<T>(beta), c, ldc))
INLAY_FOR_EACH_MIRRORING(EXPORT, symm, Symm, hemm, Hemm)
#undef EXPORT

}  // namespace lapack
}  // namespace inlay::drop_in
