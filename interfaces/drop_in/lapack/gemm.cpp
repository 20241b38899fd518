#include "interfaces/drop_in/lapack/caller.hpp"

namespace inlay::drop_in {

Counts gemm_counts;

namespace lapack {
namespace {

template <class T>
bool gemm(const Caller& caller, Given<Op> op_a, Given<Op> op_b, Index m, Index n, Index k, T alpha,
          In a, Index lda, In b, Index ldb, T beta, Out c, Index ldc) {
    const std::array arrays{array_for(op_a.value, a, m, k, lda),
                            array_for(op_b.value, b, k, n, ldb), Array{c, m, n, ldc}};
    return caller.offer({routines::Gemm<T>{alpha, beta}, arrays},
                        {{1, op_a.valid},
                         {2, op_b.valid},
                         {3, m >= 0},
                         {4, n >= 0},
                         {5, k >= 0},
                         {8, caller.has_room(arrays[0])},
                         {10, caller.has_room(arrays[1])},
                         {13, caller.has_room(arrays[2])}});
}

}  // namespace

#define EXPORT(p, T)                                                                               \
    INLAY_EXPORT(p##gemm_, gemm, p,                                                                \
                 (Flag op_a, Flag op_b, Int m, Int n, Int k, In alpha, In a, Int lda, In b,        \
                  Int ldb, In beta, Out c, Int ldc),                                               \
                 (op_a, op_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc), is_small(*m, *n, *k), \
                 gemm(Caller(call), op_of(op_a), op_of(op_b), *m, *n, *k, value_of<T>(alpha), a,   \
                      *lda, b, *ldb, value_of<T>(beta), c, *ldc))                                  \
    INLAY_EXPORT(cblas_##p##gemm, gemm, p,                                                         \
                 (int order, int op_a, int op_b, Word m, Word n, Word k, CblasScalar<T> alpha,     \
                  In a, Word lda, In b, Word ldb, CblasScalar<T> beta, Out c, Word ldc),           \
                 (order, op_a, op_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc),                \
                 is_small(m, n, k),                                                                \
                 gemm(Caller(call, order), op_of(op_a), op_of(op_b), m, n, k, value_of<T>(alpha),  \
                      a, lda, b, ldb, value_of<T>(beta), c, ldc))
INLAY_FOR_EACH_LETTER(EXPORT)
#undef EXPORT

}  // namespace lapack
}  // namespace inlay::drop_in
