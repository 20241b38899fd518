#pragma once
// The distributed routines. Each returns false, on all ranks of the grid, if the call is
// ScaLAPACK's. So is any call with a bad argument, which ScaLAPACK then reports.

#include "interfaces/drop_in/descriptor.hpp"
#include "interfaces/drop_in/gate.hpp"

namespace inlay::drop_in::scalapack {

struct Caller {
    const Visit& visit;
    Precision precision;
};

bool gemm(const Caller& caller, const char* op_a, const char* op_b, int m, int n, int k,
          const void* alpha, const Argument& a, const Argument& b, const void* beta,
          const Argument& c);
bool trsm(const Caller& caller, const char* side, const char* triangle, const char* op,
          const char* diagonal, int m, int n, const void* alpha, const Argument& a,
          const Argument& b);
bool getrf(const Caller& caller, int m, int n, const Argument& a, int* pivots, int* info);
bool getrs(const Caller& caller, const char* op, int n, int nrhs, const Argument& a,
           const int* pivots, const Argument& b, int* info);
bool gesv(const Caller& caller, int n, int nrhs, const Argument& a, int* pivots, const Argument& b,
          int* info);

}  // namespace inlay::drop_in::scalapack
