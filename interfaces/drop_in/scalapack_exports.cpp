// The symbols of libinlay_scalapack.so.

#include "interfaces/drop_in/export.hpp"
#include "interfaces/drop_in/scalapack_calls.hpp"

namespace inlay::drop_in {

// A sub-matrix as parameters, as arguments for ScaLAPACK, and as one for Inlay.
#define TAKE(x) Out x, Int x##_row, Int x##_col, Int x##_descriptor
#define PASS(x) x, x##_row, x##_col, x##_descriptor
#define WRAP(x) (scalapack::Argument{x, *x##_row, *x##_col, x##_descriptor})

#define INLAY_EXPORT_PRECISION(t)                                                                  \
    INLAY_EXPORT(                                                                                  \
        p##t##gemm_, gemm, t,                                                                      \
        (Flag op_a, Flag op_b, Int m, Int n, Int k, In alpha, TAKE(a), TAKE(b), In beta, TAKE(c)), \
        (op_a, op_b, m, n, k, alpha, PASS(a), PASS(b), beta, PASS(c)), false,                      \
        scalapack::gemm({visit, Precision::t}, op_a, op_b, *m, *n, *k, alpha, WRAP(a), WRAP(b),    \
                        beta, WRAP(c)))                                                            \
    INLAY_EXPORT(p##t##trsm_, trsm, t,                                                             \
                 (Flag side, Flag triangle, Flag op, Flag diagonal, Int m, Int n, In alpha,        \
                  TAKE(a), TAKE(b)),                                                               \
                 (side, triangle, op, diagonal, m, n, alpha, PASS(a), PASS(b)), false,             \
                 scalapack::trsm({visit, Precision::t}, side, triangle, op, diagonal, *m, *n,      \
                                 alpha, WRAP(a), WRAP(b)))                                         \
    INLAY_EXPORT(p##t##getrf_, getrf, t, (Int m, Int n, TAKE(a), int* pivots, int* info),          \
                 (m, n, PASS(a), pivots, info), false,                                             \
                 scalapack::getrf({visit, Precision::t}, *m, *n, WRAP(a), pivots, info))           \
    INLAY_EXPORT(                                                                                  \
        p##t##getrs_, getrs, t,                                                                    \
        (Flag op, Int n, Int nrhs, TAKE(a), Int pivots, TAKE(b), int* info),                       \
        (op, n, nrhs, PASS(a), pivots, PASS(b), info), false,                                      \
        scalapack::getrs({visit, Precision::t}, op, *n, *nrhs, WRAP(a), pivots, WRAP(b), info))    \
    INLAY_EXPORT(                                                                                  \
        p##t##gesv_, gesv, t, (Int n, Int nrhs, TAKE(a), int* pivots, TAKE(b), int* info),         \
        (n, nrhs, PASS(a), pivots, PASS(b), info), false,                                          \
        scalapack::gesv({visit, Precision::t}, *n, *nrhs, WRAP(a), pivots, WRAP(b), info))

INLAY_EXPORT_PRECISION(s)
INLAY_EXPORT_PRECISION(d)
INLAY_EXPORT_PRECISION(c)
INLAY_EXPORT_PRECISION(z)

}  // namespace inlay::drop_in
