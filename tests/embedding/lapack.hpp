#pragma once

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
void dgemm_(const char* op_a, const char* op_b, const int* m, const int* n, const int* k,
            const double* alpha, const double* a, const int* lda, const double* b, const int* ldb,
            const double* beta, double* c, const int* ldc);
void dlacpy_();
void dgesvx_(const char* fact, const char* op, const int* n, const int* nrhs, double* a,
             const int* lda, double* factors, const int* ldf, int* pivots, char* equilibrated,
             double* r, double* c, double* b, const int* ldb, double* x, const int* ldx,
             double* rcond, double* ferr, double* berr, double* work, int* iwork, int* info);
void dgesv_(const int* n, const int* nrhs, double* a, const int* lda, int* pivots, double* b,
            const int* ldb, int* info);
void dsyevd_(const char* job, const char* triangle, const int* n, double* a, const int* lda,
             double* w, double* work, const int* lwork, int* iwork, const int* liwork, int* info);
void zheevr_(const char* job, const char* range, const char* triangle, const int* n, void* a,
             const int* lda, const double* vl, const double* vu, const int* il, const int* iu,
             const double* abstol, int* m, double* w, void* z, const int* ldz, int* isuppz,
             void* work, const int* lwork, double* rwork, const int* lrwork, int* iwork,
             const int* liwork, int* info);
void dsygvx_(const int* type, const char* job, const char* range, const char* triangle,
             const int* n, double* a, const int* lda, double* b, const int* ldb, const double* vl,
             const double* vu, const int* il, const int* iu, const double* abstol, int* m,
             double* w, double* z, const int* ldz, double* work, const int* lwork, int* iwork,
             int* ifail, int* info);
void sgeqrf_(const int* m, const int* n, float* a, const int* lda, float* tau, float* work,
             const int* lwork, int* info);
}
// NOLINTEND(readability-identifier-naming)
