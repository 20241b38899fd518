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
void dgecon_(const char* kind, const int* n, const double* a, const int* lda, const double* norm,
             double* rcond, double* work, int* iwork, int* info);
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
void dgesdd_(const char* job, const int* m, const int* n, double* a, const int* lda, double* s,
             double* u, const int* ldu, double* vt, const int* ldvt, double* work, const int* lwork,
             int* iwork, int* info);
void dgesvd_(const char* left, const char* right, const int* m, const int* n, double* a,
             const int* lda, double* s, double* u, const int* ldu, double* vt, const int* ldvt,
             double* work, const int* lwork, int* info);
void dgelss_(const int* m, const int* n, const int* nrhs, double* a, const int* lda, double* b,
             const int* ldb, double* s, const double* rcond, int* rank, double* work,
             const int* lwork, int* info);
void cgelsd_(const int* m, const int* n, const int* nrhs, void* a, const int* lda, void* b,
             const int* ldb, float* s, const float* rcond, int* rank, void* work, const int* lwork,
             float* rwork, int* iwork, int* info);
void sgeqrf_(const int* m, const int* n, float* a, const int* lda, float* tau, float* work,
             const int* lwork, int* info);
}
// NOLINTEND(readability-identifier-naming)
