#pragma once
// The method of small_heev.hpp, by an item's lanes. One of them finds a sweep's rotations, and then
// each applies them to a row.

#include <limits>

#include "codelets/batched/reflector.cuh"

namespace inlay::kernel {

/// The part of a matrix that is read. With one triangle, it is Hermitian.
enum class Given { all, lower, upper };

/// Brings the largest entry near 1, and returns the factor that undoes this. If an entry is not
/// finite, that is a NaN, and the copy is all zeros.
template <class S>
__device__ auto copy_normalized(const Lanes& lanes, Block<const S> a, bool conjugates, Given given,
                                Block<S> copy) {
    using R = decltype(abs1(S()));
    __shared__ R of_warps[warp_size];
    const auto is_given = [&](int i, int j) {
        return given == Given::all || (given == Given::lower ? i >= j : i <= j);
    };
    const auto entry_at = [&](int i, int j) {
        if (given != Given::all && i == j) return S(real_part(a(i, j)));
        return conjugates ? conjugated(a(i, j)) : a(i, j);
    };
    R largest = 0;
    for_each_entry(lanes, a, [&](int i, int j) {
        if (!is_given(i, j)) return;
        const S entry = entry_at(i, j);
        largest = max(largest, isnan(abs1(entry)) ? R(INFINITY) : largest_part(entry));
    });
    largest = max_across(largest, min(lanes.count, warp_size));
    if (lanes.count > warp_size) {
        of_warps[warp_id()] = largest;
        __syncthreads();
        largest = max_across(lane_id() < warp_count() ? of_warps[lane_id()] : 0, warp_size);
    }
    const R size = isinf(largest) ? R(NAN) : power_of_two_near(largest);
    const R shrink = 1 / size;
    for_each_entry(lanes, copy, [&](int i, int j) {
        const S entry = is_given(i, j) ? entry_at(i, j) : conjugated(entry_at(j, i));
        copy(i, j) = isnan(size) ? S(0) : scaled(entry, shrink);
    });
    return size;
}

template <class S>
class SmallHeev {
public:
    using R = decltype(abs1(S()));

    /// `vectors` has room for four of that order.
    __device__ SmallHeev(const Lanes& lanes, int order, S* a, int pitch, S* vectors)
        : lanes_(lanes),
          order_(order),
          pitch_(pitch),
          a_(a),
          taus_(vectors),
          spare_(vectors + order),
          diagonal_(reinterpret_cast<R*>(vectors + 2 * order)),
          beside_(diagonal_ + order) {}

    /// Returns false if the iteration does not end.
    __device__ bool solve(bool vectors) const {
        lanes_.sync();
        make_tridiagonal();
        if (vectors) form_q();
        return iterate(vectors);
    }

    /// In ascending order.
    __device__ void store(R size, R* values, Block<S> vectors) const {
        int* const ascending = reinterpret_cast<int*>(spare_);
        for (int i = lanes_.id; i < order_; i += lanes_.count) {
            int place = 0;
            for (int k = 0; k < order_; ++k)
                place +=
                    diagonal_[k] < diagonal_[i] || (diagonal_[k] == diagonal_[i] && k < i) ? 1 : 0;
            ascending[place] = i;
            if (lanes_.writes) values[place] = diagonal_[i] * size;
        }
        lanes_.sync();
        if (!lanes_.writes) return;
        for_each_entry(lanes_, vectors, [&](int i, int j) {
            vectors(i, j) = isnan(size) ? S(size) : at(i, ascending[j]);
        });
    }

private:
    static constexpr R epsilon = std::numeric_limits<R>::epsilon() / 2;

    __device__ S& at(int row, int col) const { return a_[row + col * pitch_]; }

    /// With p = tau A v, each step is A -= v p^H + (p - tau (p^H v) v) v^H.
    __device__ void make_tridiagonal() const {
        S* const p = spare_;
        for (int j = 0; j + 1 < order_; ++j) {
            S* const v = &at(0, j);
            if (lanes_.id < warp_size) {
                const S tau = make_reflector<S>({v, order_, 1, pitch_}, j + 1, lanes_.id,
                                                min(lanes_.count, warp_size));
                if (lanes_.id == 0) {
                    taus_[j] = tau;
                    beside_[j] = real_part(v[j + 1]);
                    v[j + 1] = S(1);
                }
            }
            lanes_.sync();
            for (int i = j + 1 + lanes_.id; i < order_; i += lanes_.count) {
                S negated(0);
                for (int k = j + 1; k < order_; ++k)
                    negated = minus_product(negated, at(i, k), v[k]);
                p[i] = S(0) - taus_[j] * negated;
            }
            lanes_.sync();
            S along_v(0);
            for (int k = j + 1; k < order_; ++k) along_v = along_v + conjugated(p[k]) * v[k];
            for (int i = j + 1 + lanes_.id; i < order_; i += lanes_.count) {
                const S of_v = v[i];
                const S of_w = p[i] - scaled(of_v, real_part(taus_[j] * along_v));
#pragma unroll 4
                for (int k = j + 1; k < order_; ++k) {
                    at(i, k) = minus_product(minus_product(at(i, k), of_v, conjugated(p[k])), of_w,
                                             conjugated(v[k]));
                }
            }
            lanes_.sync();
        }
        for (int i = lanes_.id; i < order_; i += lanes_.count) diagonal_[i] = real_part(at(i, i));
        lanes_.sync();
    }

    /// Each column of Q replaces a reflector that has been applied.
    __device__ void form_q() const {
        for (int top = order_ - 1; top >= 0; --top) {
            for (int i = lanes_.id; i < order_; i += lanes_.count) at(i, top) = S(i == top ? 1 : 0);
            lanes_.sync();
            for (int col = top + lanes_.id; top > 0 && col < order_; col += lanes_.count) {
                const S* const v = &at(0, top - 1);
                S negated(0);
                for (int i = top; i < order_; ++i)
                    negated = minus_product(negated, conjugated(v[i]), at(i, col));
                const S factor = S(0) - taus_[top - 1] * negated;
#pragma unroll 4
                for (int i = top; i < order_; ++i)
                    at(i, col) = minus_product(at(i, col), factor, v[i]);
            }
            lanes_.sync();
        }
    }

    __device__ bool iterate(bool vectors) const {
        constexpr int sweeps_for_a_value = 30;
        __shared__ int2 swept[Lanes::smallest_block / Lanes::fewest];
        R* const cosines = reinterpret_cast<R*>(taus_);
        R* const sines = reinterpret_cast<R*>(spare_);
        int2& block = swept[lanes_.group];
        if (lanes_.id == 0) block = {0, 0};
        for (int sweeps = 0; sweeps < sweeps_for_a_value * order_; ++sweeps) {
            if (lanes_.id == 0) {
                block = next_block(block.x);
                if (block.x < block.y) sweep(block.x, block.y, cosines, sines);
            }
            lanes_.sync();
            const auto [first, last] = block;
            if (__all_sync(all_lanes, first == last)) return true;
            for (int row = lanes_.id; vectors && row < order_; row += lanes_.count) {
                S carried = at(row, last);
#pragma unroll 4
                for (int i = last - 1; i >= first; --i) {
                    const S left = at(row, i);
                    at(row, i + 1) = scaled(left, sines[i]) + scaled(carried, cosines[i]);
                    carried = scaled(left, cosines[i]) - scaled(carried, sines[i]);
                }
                at(row, first) = carried;
            }
            lanes_.sync();
        }
        return order_ == 0 || block.x == block.y;
    }

    /// The first and last rows of an unreduced block. They are equal if there is none.
    __device__ int2 next_block(int first) const {
        const auto splits_at = [&](int i) {
            const R neighbours = fabs(diagonal_[i]) + fabs(diagonal_[i + 1]);
            return fabs(beside_[i]) <= epsilon * neighbours / 2 + epsilon * epsilon;
        };
        while (first + 1 < order_ && splits_at(first)) ++first;
        int last = first;
        while (last + 1 < order_ && !splits_at(last)) ++last;
        return {first, last};
    }

    /// From the bottom of the block to its top, with Wilkinson's shift.
    __device__ void sweep(int first, int last, R* cosines, R* sines) const {
        R* const d = diagonal_;
        R* const e = beside_;
        const R gap = (d[first + 1] - d[first]) / (2 * e[first]);
        R kept = d[last] - d[first] + e[first] / (gap + copysign(sqrt(gap * gap + 1), gap));
        R sine = 1;
        R cosine = 1;
        R moved = 0;
        R lower = d[last];
        for (int i = last - 1; i >= first; --i) {
            const R upper = d[i];
            const R bulge = sine * e[i];
            const R left = cosine * e[i];
            const R squares = bulge * bulge + kept * kept;
            if (squares > codelets::smallest_normal<R> / epsilon) {
                const R reciprocal = rsqrt(squares);
                e[i + 1] = squares * reciprocal;
                sine = bulge * reciprocal;
                cosine = kept * reciprocal;
            } else {
                const R size = power_of_two_near(max(fabs(bulge), fabs(kept)));
                const R length = hypot(bulge / size, kept / size);
                e[i + 1] = length * size;
                sine = length == 0 ? 0 : bulge / size / length;
                cosine = length == 0 ? 1 : kept / size / length;
            }
            const R below = lower - moved;
            const R mixed = (upper - below) * sine + 2 * cosine * left;
            moved = sine * mixed;
            d[i + 1] = below + moved;
            kept = cosine * mixed - left;
            cosines[i] = cosine;
            sines[i] = sine;
            lower = upper;
        }
        d[first] -= moved;
        e[first] = kept;
        e[last] = 0;
    }

    const Lanes& lanes_;
    int order_;
    int pitch_;
    S* a_;
    S* taus_;
    S* spare_;
    R* diagonal_;
    R* beside_;
};

template <class S, class R, bool Staged>
__global__ void small_heevs(Items<S> all, Given given, bool vectors, Items<S> copies,
                            Items<R> values, Report report, int lane_count, const int* wanted) {
    const Lanes lanes(lane_count, all.count);
    if (wanted != nullptr && wanted[lanes.unit] == 0) return;
    const Block<S> a = all[lanes.unit];
    const int order = int(a.rows);
    const int pitch = Staged ? order | 1 : order;
    S* const shared = dynamic_shared<S>() + lanes.group * ((order * (pitch + 4)) | 1);
    S* const copy = Staged ? shared + 4 * order : copies[lanes.unit].data;
    const R size = copy_normalized<S>(lanes, a, false, given, {copy, order, order, pitch});
    const SmallHeev<S> heev(lanes, order, copy, pitch, shared);
    const bool ended = heev.solve(vectors);
    heev.store(size, values[lanes.unit].data, vectors ? a : Block<S>{});
    if (lanes.writes && lanes.id == 0) report(lanes.unit, ended ? 0 : 1);
}

/// With no `copies`, the items are in shared memory. `wanted` may choose among large items.
template <class T>
void solve_small_heevs(gpu::Stream& stream, Items<T> a, Given given, bool vectors, Items<T> copies,
                       Items<Real<T>> values, Report report, const int* wanted = nullptr) {
    const Index order = a.rows();
    const bool staged = copies.count == 0;
    const int lanes = Lanes::for_rows(order, 256);
    const std::size_t entries = (order * ((staged ? order | 1 : 0) + 4)) | 1;
    launch(stream,
           staged ? small_heevs<Native<T>, Real<T>, true> : small_heevs<Native<T>, Real<T>, false>,
           Lanes::launch(lanes, a.count, entries * sizeof(T)), on_device(a), given, vectors,
           on_device(copies), values, report, lanes, wanted);
}

}  // namespace inlay::kernel
