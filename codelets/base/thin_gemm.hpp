#pragma once
// LU's updates are a few hundred columns wide, and BLAS spends up to a third of such a GEMM on
// packing the tall operand. Here it is read a few rows at a time, ahead of their use.

#include "runtime/base/block.hpp"

namespace inlay::codelets {

/// C += alpha A B, for float or double. Returns false, having done nothing, unless C is tall with
/// short contiguous rows, and the processor has AVX2 or AVX-512.
template <class T>
bool add_thin_product(T alpha, Block<const T> a, Block<const T> b, Block<T> c);

}  // namespace inlay::codelets
