#pragma once
// The local routines. Each returns false if the call is the next library's. A bad argument goes
// to the host's xerbla, with the reference implementation's number for it.

#include "interfaces/drop_in/gate.hpp"

namespace inlay::drop_in::lapack {

struct Caller {
    const Visit& visit;
    Precision precision;
    Layout layout = Layout::column_major;
    /// CBLAS libraries differ in how they report a bad argument, so that is left to them.
    bool through_cblas = false;
};

bool gemm(const Caller& caller, const char* op_a, const char* op_b, int m, int n, int k,
          const void* alpha, const void* a, int lda, const void* b, int ldb, const void* beta,
          void* c, int ldc);
bool trsm(const Caller& caller, const char* side, const char* triangle, const char* op,
          const char* diagonal, int m, int n, const void* alpha, const void* a, int lda, void* b,
          int ldb);
bool getrf(const Caller& caller, int m, int n, void* a, int lda, int* pivots, int* info);
bool getrs(const Caller& caller, const char* op, int n, int nrhs, const void* a, int lda,
           const int* pivots, void* b, int ldb, int* info);
bool gesv(const Caller& caller, int n, int nrhs, void* a, int lda, int* pivots, void* b, int ldb,
          int* info);

}  // namespace inlay::drop_in::lapack
