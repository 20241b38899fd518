/* A program whose BLAS and LAPACK have 64-bit integers under the usual names. */

#include <stdint.h>
#include <stdio.h>

/* NOLINTBEGIN(readability-identifier-naming) */
void dgesv_(const int64_t* n, const int64_t* nrhs, double* a, const int64_t* lda, int64_t* pivots,
            double* b, const int64_t* ldb, int64_t* info);
/* NOLINTEND(readability-identifier-naming) */
void cblas_dgemm(int order, int op_a, int op_b, int64_t m, int64_t n, int64_t k, double alpha,
                 const double* a, int64_t lda, const double* b, int64_t ldb, double beta, double* c,
                 int64_t ldc);

int main(void) {
    const int64_t n = 2;
    const int64_t one = 1;
    double a[] = {0, 2, 4, 0};
    double b[] = {8, 6};
    int64_t pivots[] = {-1, -1};
    int64_t info = -1;
    dgesv_(&n, &one, a, &n, pivots, b, &n, &info);
    double square = 0;
    cblas_dgemm(102, 111, 111, 1, 1, 2, 1, b, 1, b, INT64_C(1) << 32, 0, &square, 1);
    printf("info %ld, pivots %ld %ld, square %g\n", info, pivots[0], pivots[1], square);
    return 0;
}
