#include <climits>

#include "codelets/eigen/chase_bulges.hpp"
#include "codelets/vendor/kernel.cuh"

namespace inlay::codelets {
namespace {

using namespace kernel;

// The threads stand in a square, and each keeps every 16th row and column of a step's two blocks.
constexpr int chasers_across = 16;
constexpr int chasers = chasers_across * chasers_across;
constexpr int kept_by_a_chaser = band_width / chasers_across;

/// What a block's threads tell one another. Each of three sums has a term from 16 threads.
template <class S>
struct ChaseExchange {
    S terms[3][chasers_across][band_width + 1];
    S sums[3][band_width];
    S column[band_width];
    S row[band_width];
    S pushed[band_width];
    int sweep;
};

template <class R>
__device__ R sum_over_warp(R value) {
#pragma unroll
    for (int distance = warp_size / 2; distance > 0; distance /= 2)
        value += __shfl_xor_sync(all_lanes, value, distance);
    return value;
}

template <class S>
__device__ S sum_of_terms(const S (&terms)[chasers_across][band_width + 1], int index) {
    S sums[2] = {terms[0][index], terms[1][index]};
#pragma unroll
    for (int i = 2; i < chasers_across; ++i) sums[i % 2] = sums[i % 2] + terms[i][index];
    return sums[0] + sums[1];
}

template <class S>
__device__ double squared_modulus(S value) {
    const Parts<double> parts = parts_of(value);
    return parts.re * parts.re + parts.im * parts.im;
}

/// The reflector that clears a vector in shared memory. Each warp finds it for itself.
template <class S>
struct SharedReflector {
    using R = decltype(real_part(S()));

    __device__ explicit SharedReflector(const S* vector)
        : x(vector),
          found(parts_of(x[0]), sum_over_warp((lane_id() > 0 ? squared_modulus(x[lane_id()]) : 0) +
                                              squared_modulus(x[lane_id() + warp_size]))) {}

    __device__ S tau() const { return native_of<S>(found.tau); }
    __device__ S v(int i) const { return i == 0 ? S(1) : native_of<S>(found.scale) * x[i]; }
    /// What it leaves of the vector.
    __device__ S cleared(int i) const { return i == 0 ? S(found.beta) : S(0); }

    __device__ void store(Block<S> bundles, Sweeps sweeps, int sweep, int step) const {
        if (bundles.data == nullptr || threadIdx.x >= band_width) return;
        S* const bundle = &bundles(0, sweeps.bundle_of(sweep, step));
        bundle[Bundle::v_of(sweep) + threadIdx.x] = v(int(threadIdx.x));
        if (threadIdx.x == 0) bundle[Bundle::tau_of(sweep)] = tau();
    }

    const S* x;
    BulgeReflector<R> found;
};

/// A block takes the next sweep that nobody has, so the one before it is already under way.
/// `progress` counts the sweeps that have been taken, and then the steps that each has made.
template <class S, bool Hermitian>
__global__ void __launch_bounds__(chasers)
    chase_sweeps(Block<S> band, Block<S> of_columns, Block<S> of_rows, Sweeps sweeps,
                 volatile int* progress) {
    using R = decltype(real_part(S()));
    constexpr int kept = kept_by_a_chaser;
    extern __shared__ __align__(16) std::byte chase_memory[];
    auto& shared = *reinterpret_cast<ChaseExchange<S>*>(chase_memory);
    const int thread = int(threadIdx.x);
    const int down = thread % chasers_across;
    const int across = thread / chasers_across;
    const auto row = [&](int i) { return down + i * chasers_across; };
    const auto col = [&](int j) { return across + j * chasers_across; };
    const int ld = int(band.ld);

    for (;;) {
        if (thread == 0) shared.sweep = atomicAdd(const_cast<int*>(progress), 1);
        __syncthreads();
        const int sweep = shared.sweep;
        if (sweep >= sweeps.count) return;
        const int steps = int(sweeps.steps(sweep));
        S last[kept] = {};  // the v that goes on from the right, by columns
        S last_tau = S(0);

        // With it, a block becomes itself less `pushed` last^H. Only the first 64 threads get that.
        const auto push = [&](const S(&block)[kept][kept]) {
#pragma unroll
            for (int i = 0; i < kept; ++i) {
                S term = S(0);
#pragma unroll
                for (int j = 0; j < kept; ++j) term = term + block[i][j] * last[j];
                shared.terms[0][across][row(i)] = term;
            }
            __syncthreads();
            if (thread >= band_width) return S(0);
            const S pushed = last_tau * sum_of_terms(shared.terms[0], thread);
            shared.pushed[thread] = pushed;
            return pushed;
        };

        for (int step = 0; step < steps; ++step) {
            if (thread == 0 && sweep > 0) {
                while (progress[sweep] < step + 2) continue;
                __threadfence();
            }
            __syncthreads();
            const auto end_step = [&] {
                __syncthreads();
                if (thread != chasers - 1) return;
                __threadfence();
                progress[sweep + 1] = step + 1 < steps ? step + 1 : INT_MAX;
            };

            // E is the block that has the bulge, and D the square on the diagonal beside it.
            const int top = sweep + 1 + step * band_width;
            const int rows = min(band_width, int(band.rows) - top);
            S* const square = band.data + Index(top) * (ld + 1);
            S* const cleared = square - (step == 0 ? 1 : band_width) * ld;
            const auto in_e = [&](int i) { return step > 0 && row(i) < rows; };
            const auto in_d = [&](int i, int j) {
                return row(i) < rows && (Hermitian ? i >= j && row(i) >= col(j) : col(j) < rows);
            };
            S e[kept][kept];
            S d[kept][kept];
            const S entry = thread < rows ? cleared[thread] : S(0);
#pragma unroll
            for (int i = 0; i < kept; ++i) {
#pragma unroll
                for (int j = 0; j < kept; ++j) {
                    e[i][j] = in_e(i) ? cleared[row(i) + col(j) * ld] : S(0);
                    d[i][j] = in_d(i, j) ? square[row(i) + col(j) * ld] : S(0);
                }
            }

            // E takes the last reflector. Its first column then makes the new one.
            if (const S pushed = push(e); thread < band_width)
                shared.column[thread] = entry - pushed;
            __syncthreads();
            const SharedReflector<S> left(shared.column);
            const S tau = left.tau();

            // v^H E and D^H v, and for a Hermitian D the other half of D v.
            S v[kept];
#pragma unroll
            for (int i = 0; i < kept; ++i) {
                v[i] = left.v(row(i));
#pragma unroll
                for (int j = 0; j < kept; ++j)
                    e[i][j] = minus_product(e[i][j], shared.pushed[row(i)], conjugated(last[j]));
                if (Hermitian && down == across)
                    d[i][i] = S(real_part(d[i][i]) / 2);  // both halves have it
            }
#pragma unroll
            for (int j = 0; j < kept; ++j) last[j] = left.v(col(j));
            last_tau = tau;
#pragma unroll
            for (int j = 0; j < kept; ++j) {
                S terms[3] = {};
#pragma unroll
                for (int i = 0; i < kept; ++i) {
                    terms[0] = terms[0] + conjugated(v[i]) * e[i][j];
                    if (i >= j || !Hermitian) terms[1] = terms[1] + conjugated(d[i][j]) * v[i];
                    if (i <= j) terms[2] = terms[2] + d[j][i] * last[i];
                }
                shared.terms[0][down][col(j)] = terms[0];
                shared.terms[1][down][col(j)] = terms[1];
                if (Hermitian) shared.terms[2][across][row(j)] = terms[2];
            }
            __syncthreads();
            if (const int which = thread / band_width; which < (Hermitian ? 3 : 2))
                shared.sums[which][thread % band_width] =
                    sum_of_terms(shared.terms[which], thread % band_width);
            __syncthreads();
#pragma unroll
            for (int j = 0; j < kept; ++j) {
                const S from_left = conjugated(tau) * shared.sums[0][col(j)];
#pragma unroll
                for (int i = 0; i < kept; ++i) {
                    if (in_e(i) && col(j) > 0)
                        cleared[row(i) + col(j) * ld] = minus_product(e[i][j], v[i], from_left);
                }
            }
            if (thread < rows) cleared[thread] = left.cleared(thread);

            if constexpr (Hermitian) {
                // D becomes D - v w^H - w v^H, where w = tau D v - |tau|^2 (v^H D v) v / 2.
                const auto p_at = [&](int i) { return shared.sums[1][i] + shared.sums[2][i]; };
                const auto along_v = [&](int i) {
                    return real_part(conjugated(left.v(i)) * p_at(i));
                };
                const R of_v = -R(squared_modulus(tau)) / 2 *
                               sum_over_warp(along_v(lane_id()) + along_v(lane_id() + warp_size));
                S w[kept];
#pragma unroll
                for (int i = 0; i < kept; ++i) w[i] = tau * p_at(row(i)) + scaled(v[i], of_v);
#pragma unroll
                for (int j = 0; j < kept; ++j) {
                    const S w_across = tau * p_at(col(j)) + scaled(last[j], of_v);
                    if (down == across) d[j][j] = d[j][j] + d[j][j];
#pragma unroll
                    for (int i = j; i < kept; ++i) {
                        if (!in_d(i, j)) continue;
                        square[row(i) + col(j) * ld] =
                            minus_product(minus_product(d[i][j], v[i], conjugated(w_across)), w[i],
                                          conjugated(last[j]));
                    }
                }
                end_step();
            } else {
                // D takes that reflector, and its first row makes the one from the right.
#pragma unroll
                for (int j = 0; j < kept; ++j) {
                    const S from_left = conjugated(tau * shared.sums[1][col(j)]);
#pragma unroll
                    for (int i = 0; i < kept; ++i)
                        d[i][j] = minus_product(d[i][j], v[i], from_left);
                    if (down == 0) shared.row[col(j)] = d[0][j];
                }
                __syncthreads();
                const SharedReflector<S> right(shared.row);
#pragma unroll
                for (int j = 0; j < kept; ++j) last[j] = conjugated(right.v(col(j)));
                last_tau = conjugated(right.tau());
                push(d);
                __syncthreads();
#pragma unroll
                for (int j = 0; j < kept; ++j) {
#pragma unroll
                    for (int i = 0; i < kept; ++i) {
                        if (!in_d(i, j)) continue;
                        square[row(i) + col(j) * ld] =
                            row(i) == 0 ? right.cleared(col(j))
                                        : minus_product(d[i][j], shared.pushed[row(i)],
                                                        conjugated(last[j]));
                    }
                }
                end_step();
                right.store(of_rows, sweeps, sweep, step);
            }
            left.store(of_columns, sweeps, sweep, step);
        }
    }
}

/// A block fills in one bundle's T from its diagonal, as LAPACK's larft does.
template <class S>
__global__ void complete_bundles(Block<S> bundles) {
    __shared__ S gram[Bundle::size][Bundle::size];
    S* const v = &bundles(0, blockIdx.x);
    S* const t = v + Bundle::t;
    const int row = int(threadIdx.x) % Bundle::size;
    const int col = int(threadIdx.x) / Bundle::size;
    S sum = S(0);
#pragma unroll 8
    for (int i = 0; i < Bundle::rows; ++i)
        sum = sum + conjugated(v[row * Bundle::ld + i]) * v[col * Bundle::ld + i];
    gram[row][col] = sum * t[col * Bundle::size + col];
    __syncthreads();
    for (int j = row + 1; col == 0 && j < Bundle::size; ++j) {
        S entry = S(0);
        for (int k = row; k < j; ++k)
            entry = minus_product(entry, t[row + k * Bundle::size], gram[k][j]);
        t[row + j * Bundle::size] = entry;
    }
}

}  // namespace

template <class T>
void ChaseBulges<T>::cuda(gpu::Stream& stream, Block<T> band, Block<T> of_columns,
                          Block<T> of_rows) const {
    using S = Native<T>;
    const Sweeps all{band.cols, sweeps};
    const std::size_t progress_bytes = (sweeps + 1) * sizeof(int);
    void* const progress = stream.scratch(progress_bytes);
    zero(stream, progress, progress_bytes);
    for (const Block<T> bundles : {of_columns, of_rows}) {
        if (bundles.cols > 0) zero(stream, bundles.data, bundles.ld * bundles.cols * sizeof(T));
    }
    const Index blocks = std::min<Index>(all.steps(0) / 2 + 2, 2 * stream.multiprocessors());
    launch(stream, kind == BandKind::hermitian ? chase_sweeps<S, true> : chase_sweeps<S, false>,
           {blocks, chasers, sizeof(ChaseExchange<S>)}, on_device(seen_as_square(kind, band)),
           on_device(of_columns), on_device(of_rows), all, static_cast<int*>(progress));
    for (const Block<T> bundles : {of_columns, of_rows}) {
        launch(stream, complete_bundles<S>, {bundles.cols, Bundle::size * Bundle::size},
               on_device(bundles));
    }
}

INLAY_INSTANTIATE(ChaseBulges);

}  // namespace inlay::codelets
