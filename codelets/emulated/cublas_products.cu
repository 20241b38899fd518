// The planes' products on any GPU: cuBLAS multiplies signed bytes, and a kernel reduces its sums.

#include "codelets/emulated/plane_products.cuh"

namespace inlay::kernel::residues {
namespace {

/// Each outer line's sums lie together.
__global__ void __launch_bounds__(256)
    reduce_sums(const std::int32_t* sums, Products all, Plane modulus, int planes, int plane) {
    const Word word(all);
    std::uint32_t bytes = 0;
#pragma unroll
    for (int byte = 0; byte < 4; byte += 2) {
        const int2 pair = *reinterpret_cast<const int2*>(
            sums + word.outer(byte) * all.inner_units * line_unit + word.inner(byte));
        bytes |= reduced(pair.x + modulus.above_signed_sums, modulus) << 8 * byte;
        bytes |= reduced(pair.y + modulus.above_signed_sums, modulus) << 8 * (byte + 1);
    }
    word.in(all, planes, plane) = bytes;
}

}  // namespace

// Both operands have their sums' terms side by side, which is the form of cuBLAS's fast kernels.
template <class T>
void multiply_with_cublas(gpu::Stream& stream, const Scheme<T>& scheme, const Products& all,
                          std::int32_t* sums) {
    const int inner = all.inner_units * line_unit;
    const int depth = all.outer.depth * square_side;
    const std::int32_t one = 1;
    const std::int32_t zero = 0;
    for (int plane = 0; plane < Scheme<T>::count; ++plane) {
        gpu::check(
            cublasGemmEx(stream.cublas(), CUBLAS_OP_T, CUBLAS_OP_N, inner,
                         all.outer_units * line_unit, depth, &one,
                         all.inner.bytes + plane * all.inner.plane_bytes, CUDA_R_8I, depth,
                         all.outer.bytes + plane * all.outer.plane_bytes, CUDA_R_8I, depth, &zero,
                         sums, CUDA_R_32I, inner, CUBLAS_COMPUTE_32I, CUBLAS_GEMM_DEFAULT),
            "cuBLAS GEMM of bytes");
        launch(stream, reduce_sums, all.over_words(), sums, all, scheme.planes[plane],
               Scheme<T>::count, plane);
    }
}

template decltype(multiply_with_cublas<double>) multiply_with_cublas<double>;
template decltype(multiply_with_cublas<std::complex<double>>)
    multiply_with_cublas<std::complex<double>>;

}  // namespace inlay::kernel::residues
