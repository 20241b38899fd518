#include "interfaces/drop_in/lapack/caller.hpp"

namespace inlay::drop_in {

Counts syrk_counts;
Counts herk_counts;
Counts syr2k_counts;
Counts her2k_counts;

namespace lapack {
namespace {

template <class T, bool Hermitian>
bool update(const Caller& caller, routines::RankUpdate<T, Hermitian> routine,
            Given<Triangle> triangle, Given<Op> op, Index n, Index k, In a, Index lda, Out c,
            Index ldc) {
    routine.triangle = triangle.value;
    const std::array arrays{array_for(op.value, a, n, k, lda), Array{c, n, n, ldc}};
    return caller.offer({routine, arrays}, {{1, triangle.valid},
                                            {2, op.valid && routine.takes(op.value)},
                                            {3, n >= 0},
                                            {4, k >= 0},
                                            {7, caller.has_room(arrays[0])},
                                            {10, caller.has_room(arrays[1])}});
}

template <class T, bool Hermitian>
bool update(const Caller& caller, routines::TwoRankUpdate<T, Hermitian> routine,
            Given<Triangle> triangle, Given<Op> op, Index n, Index k, In a, Index lda, In b,
            Index ldb, Out c, Index ldc) {
    routine.triangle = triangle.value;
    const std::array arrays{array_for(op.value, a, n, k, lda), array_for(op.value, b, n, k, ldb),
                            Array{c, n, n, ldc}};
    return caller.offer({routine, arrays}, {{1, triangle.valid},
                                            {2, op.valid && routine.takes(op.value)},
                                            {3, n >= 0},
                                            {4, k >= 0},
                                            {7, caller.has_room(arrays[0])},
                                            {9, caller.has_room(arrays[1])},
                                            {12, caller.has_room(arrays[2])}});
}

}  // namespace

#define EXPORT(p, name, Routine, T, Factor)                                                        \
    INLAY_EXPORT(                                                                                  \
        p##name##_, name, p,                                                                       \
        (Flag triangle, Flag op, Int n, Int k, In alpha, In a, Int lda, In beta, Out c, Int ldc),  \
        (triangle, op, n, k, alpha, a, lda, beta, c, ldc), is_small(*n, *k),                       \
        update(Caller(call),                                                                       \
               routines::Routine<T>{{}, value_of<Factor>(alpha), value_of<Factor>(beta)},          \
               triangle_of(triangle), op_of(op), *n, *k, a, *lda, c, *ldc))                        \
    INLAY_EXPORT(cblas_##p##name, name, p,                                                         \
                 (int order, int triangle, int op, Word n, Word k, CblasScalar<Factor> alpha,      \
                  In a, Word lda, CblasScalar<Factor> beta, Out c, Word ldc),                      \
                 (order, triangle, op, n, k, alpha, a, lda, beta, c, ldc), is_small(n, k),         \
                 update(Caller(call, order),                                                       \
                        routines::Routine<T>{{}, value_of<Factor>(alpha), value_of<Factor>(beta)}, \
                        triangle_of(triangle), op_of(op), n, k, a, lda, c, ldc))
INLAY_FOR_EACH_MIRRORING(EXPORT, syrk, Syrk, herk, Herk)
#undef EXPORT

#define EXPORT(p, name, Routine, T, Factor)                                                        \
    INLAY_EXPORT(                                                                                  \
        p##name##_, name, p,                                                                       \
        (Flag triangle, Flag op, Int n, Int k, In alpha, In a, Int lda, In b, Int ldb, In beta,    \
         Out c, Int ldc),                                                                          \
        (triangle, op, n, k, alpha, a, lda, b, ldb, beta, c, ldc), is_small(*n, *k),               \
        update(Caller(call), routines::Routine<T>{{}, value_of<T>(alpha), value_of<Factor>(beta)}, \
               triangle_of(triangle), op_of(op), *n, *k, a, *lda, b, *ldb, c, *ldc))               \
    INLAY_EXPORT(cblas_##p##name, name, p,                                                         \
                 (int order, int triangle, int op, Word n, Word k, CblasScalar<T> alpha, In a,     \
                  Word lda, In b, Word ldb, CblasScalar<Factor> beta, Out c, Word ldc),            \
                 (order, triangle, op, n, k, alpha, a, lda, b, ldb, beta, c, ldc), is_small(n, k), \
                 update(Caller(call, order),                                                       \
                        routines::Routine<T>{{}, value_of<T>(alpha), value_of<Factor>(beta)},      \
                        triangle_of(triangle), op_of(op), n, k, a, lda, b, ldb, c, ldc))
INLAY_FOR_EACH_MIRRORING(EXPORT, syr2k, Syr2k, her2k, Her2k)
#undef EXPORT

}  // namespace lapack
}  // namespace inlay::drop_in
