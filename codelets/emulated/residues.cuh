#pragma once
// From a matrix whose rows are lines to its planes of residues.

#include "codelets/emulated/moduli.hpp"
#include "codelets/vendor/kernel.cuh"

namespace inlay::kernel::residues {

using emulated::Plane;
using emulated::Scheme;

/// For Hopper's path, a plane is stored in squares, each as the tensor cores read it from shared
/// memory: by lines, with each line's chunks of 16 bytes permuted by the line's number. For cuBLAS
/// it is stored by whole lines, and its bytes are signed.
constexpr int square_side = 128;
constexpr int square_bytes = square_side * square_side;
constexpr int chunk = 16;
/// Lines are padded with zeros to a multiple of this.
constexpr int line_unit = 2 * square_side;

struct Residues {
    std::uint8_t* bytes;  ///< By planes, then squares of lines, then depth.
    double* units;        ///< What an integer 1 stands for, in each line.
    Index plane_bytes;
    int depth;  ///< In squares.

    static Residues sized_for(Index lines, Index length) {
        const Index squares = ceil_div(length, square_side);
        return {nullptr, nullptr, round_up(lines, line_unit) * squares * square_side, int(squares)};
    }
    /// From a multiple of `line_unit` on.
    [[nodiscard]] Residues from(Index line) const {
        return {bytes + line * depth * square_side, units + line, plane_bytes, depth};
    }
};

__device__ inline std::uint32_t reduced(std::uint32_t value, const Plane& plane) {
    return value - (__umulhi(value, plane.reciprocal) >> plane.shift) * plane.modulus;
}

__device__ inline double squared(double value) {
    return value * value;
}
__device__ inline double squared(Pair<double> value) {
    return value.re * value.re + value.im * value.im;
}
__device__ inline double magnitude(double value) {
    return fabs(value);
}
__device__ inline double magnitude(Pair<double> value) {
    return sqrt(squared(value));
}

/// Finds each line's unit, and raises `widest_angle` to the guard's angle of each. A line that is
/// not finite, or whose products might overflow or underflow, has a right angle. A block of 32 x 32
/// threads takes 32 lines.
template <class S>
__global__ void __launch_bounds__(side* side)
    measure(Block<const S> lines, double longest, double* units, float* widest_angle) {
    __shared__ double sums[2][side][side + 1];
    const int own = lines.row_major ? warp_id() : lane_id();
    const int share = lines.row_major ? lane_id() : warp_id();
    double squares = 0;
    double magnitudes = 0;
    if (const Index line = Index(blockIdx.x) * side + own; line < lines.rows) {
#pragma unroll 8
        for (Index k = share; k < lines.cols; k += side) {
            const S entry = lines(line, k);
            squares += squared(entry);
            magnitudes += fmax(magnitude(entry), abs1(entry) / 2);  // a square may underflow
        }
    }
    sums[0][own][share] = squares;
    sums[1][own][share] = magnitudes;
    __syncthreads();
    const Index line = Index(blockIdx.x) * side + lane_id();
    if (warp_id() != 0 || line >= lines.rows) return;
    squares = magnitudes = 0;
    for (int i = 0; i < side; ++i) {
        squares += sums[0][lane_id()][i];
        magnitudes += sums[1][lane_id()][i];
    }
    const bool in_range = squares > 0x1p-800 && squares < 0x1p800;
    units[line] = in_range ? ldexp(1.0, -ilogb(longest / sqrt(squares))) : 1;
    if (squares == 0 && magnitudes == 0) return;
    const double cosine = magnitudes / sqrt(squares * double(lines.cols));
    const float angle = in_range ? acosf(fminf(1, float(cosine))) : emulated::right_angle;
    atomicMax(reinterpret_cast<int*>(widest_angle), __float_as_int(angle));
}

/// A thread takes one chunk, and a block of 256 takes 32 lines of a square.
template <class T>
__global__ void __launch_bounds__(256)
    split(const __grid_constant__ Scheme<T> scheme, Block<const Native<T>> lines, bool conjugate,
          Residues out, bool for_cublas) {
    constexpr int parts = Scheme<T>::parts;
    constexpr int chunks = square_side / chunk;
    const Index line = Index(blockIdx.x) / out.depth * side + threadIdx.x / chunks;
    const int square = int(blockIdx.x % out.depth);
    const int place = int(threadIdx.x % chunks);
    const double scale = line < lines.rows ? 1 / out.units[line] : 0;

    std::uint64_t integers[chunk][parts];
#pragma unroll
    for (int i = 0; i < chunk; ++i) {
        const Index k = Index{square} * square_side + Index{place} * chunk + i;
        const Pair<double> entry(line < lines.rows && k < lines.cols ? lines(line, k)
                                                                     : Native<T>(0));
        integers[i][0] = __double2ll_rn(entry.re * scale) + emulated::bias;
        if constexpr (parts == 2)
            integers[i][1] =
                __double2ll_rn(entry.im * (conjugate ? -scale : scale)) + emulated::bias;
    }
    std::uint8_t* target = out.bytes;
    if (for_cublas) {
        target += (line * out.depth + square) * square_side + Index{place} * chunk;
    } else {
        target += (line / square_side * out.depth + square) * square_bytes +
                  line % square_side * square_side + (place ^ line % chunks) * chunk;
    }
#pragma unroll 1
    for (int p = 0; p < Scheme<T>::count; ++p, target += out.plane_bytes) {
        const Plane& plane = scheme.planes[p];
        std::uint32_t words[4] = {};
#pragma unroll
        for (int i = 0; i < chunk; ++i) {
            std::uint32_t sum = plane.without_bias;
#pragma unroll
            for (int part = 0; part < parts; ++part) {
                sum = __dp4a(std::uint32_t(integers[i][part]), plane.worth[part][0], sum);
                sum = __dp4a(std::uint32_t(integers[i][part] >> 32), plane.worth[part][1], sum);
            }
            words[i / 4] |= reduced(sum, plane) << 8 * (i % 4);
        }
        if (for_cublas) {
            // A byte from 128 up loses the modulus, which modulo 256 is a gain that cannot carry.
            for (std::uint32_t& word : words)
                word += (word >> 7 & 0x01010101) * (256 - plane.modulus);
        }
        *reinterpret_cast<uint4*>(target) = make_uint4(words[0], words[1], words[2], words[3]);
    }
}

}  // namespace inlay::kernel::residues
