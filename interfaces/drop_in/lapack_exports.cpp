// The symbols of libinlay_lapack.so.

#include <climits>

#include "interfaces/drop_in/export.hpp"
#include "interfaces/drop_in/flags.hpp"
#include "interfaces/drop_in/lapack_calls.hpp"
#include "interfaces/drop_in/settings.hpp"

namespace inlay::drop_in {
namespace {

/// Until it is initialised it is 0, which only sends calls the long way.
const int least_considered_size = settings().verbose ? 0
                                  : may_tile() ? settings().min_size.value_or(least_modelled_size)
                                               : INT_MAX;

bool is_small(int m, int n, int k = 0) {
    return std::max(m, std::max(n, k)) < least_considered_size;
}

// CBLAS's enumerators.
constexpr int row_major = 101;
constexpr int column_major = 102;
Flag op_letter(int flag) {
    return letter_of(flag, 111, "NTC");
}
Flag triangle_letter(int flag) {
    return letter_of(flag, 121, "UL");
}
Flag diagonal_letter(int flag) {
    return letter_of(flag, 131, "NU");
}
Flag side_letter(int flag) {
    return letter_of(flag, 141, "LR");
}

bool is_order(int order) {
    return order == row_major || order == column_major;
}
lapack::Caller cblas_caller(const Visit& visit, Precision precision, int order) {
    return {visit, precision, order == row_major ? Layout::row_major : Layout::column_major, true};
}

/// CBLAS takes real scalars by value and complex ones by address.
template <class Scalar>
In address_of(const Scalar& scalar) {
    if constexpr (std::is_pointer_v<Scalar>) {
        return scalar;
    } else {
        return &scalar;
    }
}

}  // namespace

// The hidden lengths of strings are left out, as C callers leave them out: no BLAS reads them, and
// a jump that declared them could write over such a caller's stack.
#define INLAY_EXPORT_PRECISION(p, Scalar)                                                          \
    INLAY_EXPORT(p##gemm_, gemm, p,                                                                \
                 (Flag op_a, Flag op_b, Int m, Int n, Int k, In alpha, In a, Int lda, In b,        \
                  Int ldb, In beta, Out c, Int ldc),                                               \
                 (op_a, op_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc), is_small(*m, *n, *k), \
                 lapack::gemm({visit, Precision::p}, op_a, op_b, *m, *n, *k, alpha, a, *lda, b,    \
                              *ldb, beta, c, *ldc))                                                \
    INLAY_EXPORT(p##trsm_, trsm, p,                                                                \
                 (Flag side, Flag triangle, Flag op, Flag diagonal, Int m, Int n, In alpha, In a,  \
                  Int lda, Out b, Int ldb),                                                        \
                 (side, triangle, op, diagonal, m, n, alpha, a, lda, b, ldb), is_small(*m, *n),    \
                 lapack::trsm({visit, Precision::p}, side, triangle, op, diagonal, *m, *n, alpha,  \
                              a, *lda, b, *ldb))                                                   \
    INLAY_EXPORT(p##getrf_, getrf, p, (Int m, Int n, Out a, Int lda, int* pivots, int* info),      \
                 (m, n, a, lda, pivots, info), is_small(*m, *n),                                   \
                 lapack::getrf({visit, Precision::p}, *m, *n, a, *lda, pivots, info))              \
    INLAY_EXPORT(                                                                                  \
        p##getrs_, getrs, p,                                                                       \
        (Flag op, Int n, Int nrhs, In a, Int lda, Int pivots, Out b, Int ldb, int* info),          \
        (op, n, nrhs, a, lda, pivots, b, ldb, info), is_small(*n, *nrhs),                          \
        lapack::getrs({visit, Precision::p}, op, *n, *nrhs, a, *lda, pivots, b, *ldb, info))       \
    INLAY_EXPORT(p##gesv_, gesv, p,                                                                \
                 (Int n, Int nrhs, Out a, Int lda, int* pivots, Out b, Int ldb, int* info),        \
                 (n, nrhs, a, lda, pivots, b, ldb, info), is_small(*n, *nrhs),                     \
                 lapack::gesv({visit, Precision::p}, *n, *nrhs, a, *lda, pivots, b, *ldb, info))   \
    INLAY_EXPORT(                                                                                  \
        cblas_##p##gemm, gemm, p,                                                                  \
        (int order, int op_a, int op_b, Word m, Word n, Word k, Scalar alpha, In a, Word lda,      \
         In b, Word ldb, Scalar beta, Out c, Word ldc),                                            \
        (order, op_a, op_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc), is_small(m, n, k),      \
        is_order(order) && lapack::gemm(cblas_caller(visit, Precision::p, order), op_letter(op_a), \
                                        op_letter(op_b), m, n, k, address_of(alpha), a, lda, b,    \
                                        ldb, address_of(beta), c, ldc))                            \
    INLAY_EXPORT(cblas_##p##trsm, trsm, p,                                                         \
                 (int order, int side, int triangle, int op, int diagonal, Word m, Word n,         \
                  Scalar alpha, In a, Word lda, Out b, Word ldb),                                  \
                 (order, side, triangle, op, diagonal, m, n, alpha, a, lda, b, ldb),               \
                 is_small(m, n),                                                                   \
                 is_order(order) && lapack::trsm(cblas_caller(visit, Precision::p, order),         \
                                                 side_letter(side), triangle_letter(triangle),     \
                                                 op_letter(op), diagonal_letter(diagonal), m, n,   \
                                                 address_of(alpha), a, lda, b, ldb))

INLAY_EXPORT_PRECISION(s, float)
INLAY_EXPORT_PRECISION(d, double)
INLAY_EXPORT_PRECISION(c, In)
INLAY_EXPORT_PRECISION(z, In)

}  // namespace inlay::drop_in
