#pragma once
// What nvcc provides by itself, declared so that clang-tidy can read CUDA sources as C++.
#pragma clang system_header

#include <cuda_runtime.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#undef __launch_bounds__
#define __launch_bounds__(...)
#undef __grid_constant__
#define __grid_constant__
#define __noinline__

using std::max;
using std::min;

extern const uint3 threadIdx, blockIdx;
extern const dim3 blockDim, gridDim;

namespace cooperative_groups {
struct grid_group {
    void sync() const;
};
grid_group this_grid();
}  // namespace cooperative_groups

unsigned __ballot_sync(unsigned lanes, int predicate);
int __any_sync(unsigned lanes, int predicate);
unsigned __umulhi(unsigned a, unsigned b);
unsigned __dp4a(unsigned a, unsigned b, unsigned sum);
long long __double2ll_rn(double value);
double __hiloint2double(int high, int low);
int __double2hiint(double value);
int __double2loint(double value);
int __float_as_int(float value);
unsigned __float_as_uint(float value);
std::size_t __cvta_generic_to_shared(const void* address);
int __popc(unsigned bits);
int __ffs(int bits);
void __threadfence();
void __threadfence_system();
void __syncthreads();
void __barrier_sync(unsigned barrier);
void __barrier_sync_count(unsigned barrier, unsigned threads);
void __syncwarp(unsigned mask = ~0U);
int __all_sync(unsigned lanes, int predicate);
long long __double_as_longlong(double value);
template <class T>
T __shfl_sync(unsigned lanes, T value, int lane);
template <class T>
T __reduce_max_sync(unsigned lanes, T value);
template <class T>
T __reduce_min_sync(unsigned lanes, T value);
template <class T>
T atomicAdd(T* target, T value);
template <class T>
T atomicMax(T* target, T value);
template <class T>
T atomicMin(T* target, T value);
template <class T>
T __shfl_down_sync(unsigned lanes, T value, int distance);
int __syncthreads_and(int predicate);
int __syncthreads_or(int predicate);
unsigned atomicInc(unsigned* target, unsigned last);
template <class T>
T rsqrt(T value);
template <class T>
T __shfl_xor_sync(unsigned lanes, T value, int mask);
template <class... Parameters>
cudaError_t cudaFuncSetAttribute(void (*kernel)(Parameters...), cudaFuncAttribute name, int value) {
    return cudaFuncSetAttribute(reinterpret_cast<const void*>(kernel), name, value);
}
void __trap();
unsigned __isGlobal(const void* address);
unsigned __isShared(const void* address);
