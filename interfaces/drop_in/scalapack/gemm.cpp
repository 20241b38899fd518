#include "interfaces/drop_in/scalapack/caller.hpp"

namespace inlay::drop_in {

Counts gemm_counts;

namespace scalapack {
namespace {

template <class T>
bool gemm(Interception& call, Given<Op> op_a, Given<Op> op_b, int m, int n, int k, T alpha,
          const Argument& a, const Argument& b, T beta, const Argument& c) {
    return op_a.valid && op_b.valid &&
           offer(call, routines::Gemm<T>{alpha, beta},
                 {{{a, {m, k}, op_a.value}, {b, {k, n}, op_b.value}, {c, {m, n}}}});
}

}  // namespace

#define EXPORT(t, T)                                                                              \
    INLAY_EXPORT(p##t##gemm_, gemm, t,                                                            \
                 (Flag op_a, Flag op_b, Int m, Int n, Int k, In alpha, INLAY_TAKE(a),             \
                  INLAY_TAKE(b), In beta, INLAY_TAKE(c)),                                         \
                 (op_a, op_b, m, n, k, alpha, INLAY_PASS(a), INLAY_PASS(b), beta, INLAY_PASS(c)), \
                 false,                                                                           \
                 gemm(call, op_of(op_a), op_of(op_b), *m, *n, *k, value_of<T>(alpha),             \
                      INLAY_WRAP(a), INLAY_WRAP(b), value_of<T>(beta), INLAY_WRAP(c)))
INLAY_FOR_EACH_LETTER(EXPORT)
#undef EXPORT

}  // namespace scalapack
}  // namespace inlay::drop_in
