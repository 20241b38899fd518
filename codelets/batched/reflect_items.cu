// An item's lanes take a strip of its columns at a time into shared memory, and apply the
// reflectors to it one by one. A column's lanes are in one warp, so that needs no barrier.

#include <bit>

#include "codelets/batched/reflect_items.hpp"
#include "codelets/batched/reflector.cuh"
#include "codelets/batched/solve_items.hpp"
#include "codelets/batched/tiny_items.cuh"

namespace inlay::kernel {
namespace {

struct Reflecting {
    enum class Job { factor, apply, form };
    Job job;
    bool adjoint;
    bool conjugates_tau;
    bool conjugates_vectors;
    int width = 0;  ///< Of a strip.
    int down = 0;   ///< Lanes for each column.
    int pitch = 0;  ///< In shared memory, or 0 if a column is too long for that.
};

/// x -= tau v (v^H x), where v has a 1 in row `top`. Each lane keeps to its own rows.
template <class S>
__device__ __forceinline__ void reflect_column(Block<const S> v, bool conjugates, int top, S tau,
                                               Block<S> x, bool active, int down) {
    const int rows = active ? int(x.rows) : 0;
    const int first = top + ((lane_id() - top) & (down - 1));
    const Index v_step = v.row_stride();
    const Index x_step = x.row_stride();
    const auto weight = [&](int i) {
        const S stored = v.data[i * v_step];
        return i == top ? S(1) : conjugates ? conjugated(stored) : stored;
    };
    S negated(0);
#pragma unroll 4
    for (int i = first; i < rows; i += down)
        negated = minus_product(negated, conjugated(weight(i)), x.data[i * x_step]);
    const S factor = S(0) - tau * sum_across(negated, down);
#pragma unroll 4
    for (int i = first; i < rows; i += down)
        x.data[i * x_step] = minus_product(x.data[i * x_step], factor, weight(i));
}

template <class S, bool Staged>
__global__ void reflect_strips(Reflecting how, Items<const S> all_a, Items<const S> all_tau,
                               Items<S> all_c) {
    using Job = Reflecting::Job;
    __shared__ S newest_tau[Lanes::smallest_block / Lanes::fewest];
    const Lanes lanes(how.width * how.down, all_c.count);
    const Block<const S> a = all_a[lanes.unit];
    const Block<S> c = all_c[lanes.unit];
    S* const tau = const_cast<S*>(all_tau[lanes.unit].data);  // the factoring writes it
    const int count = int(all_tau.rows());
    const int own_col = lanes.id / how.down;
    const int strips = int((c.cols - 1) / how.width + 1);
    for (int turn = 0; turn < strips; ++turn) {
        // Q's columns replace reflectors that only those to their right need.
        const int left = (how.job == Job::form ? strips - 1 - turn : turn) * how.width;
        const int width = min(how.width, int(c.cols) - left);
        const Block<S> home = c.sub(0, left, c.rows, width);
        const Block<S> x = Staged
                               ? Block<S>{dynamic_shared<S>() + lanes.group * how.width * how.pitch,
                                          c.rows, width, how.pitch}
                               : home;
        if (Staged || how.job == Job::form) {
            for_each_entry(lanes, home, [&](int i, int j) {
                const int col = left + j;
                if (how.job != Job::form) return void(x(i, j) = home(i, j));
                const S factor = col < count ? tau[col] : S(0);
                x(i, j) = i == col                  ? S(1) - factor
                          : i < col || col >= count ? S(0)
                                                    : S(0) - factor * home(i, j);
            });
        }
        lanes.sync();
        const Block<S> own = x.sub(0, own_col, x.rows, 1);
        const int earlier = how.job == Job::apply
                                ? count
                                : min(count, how.job == Job::form ? left + width - 1 : left);
        for (int step = 0; step < earlier; ++step) {
            const int k = how.adjoint ? step : earlier - 1 - step;
            reflect_column(a.sub(0, k, a.rows, 1), how.conjugates_vectors, k,
                           how.conjugates_tau ? conjugated(tau[k]) : tau[k], own,
                           own_col < width && (how.job != Job::form || left + own_col > k),
                           how.down);
        }
        for (int j = 0; how.job == Job::factor && j < min(width, count - left); ++j) {
            const Block<S> v = x.sub(0, j, x.rows, 1);
            lanes.sync();
            if (lanes.id < warp_size) {
                const S made = make_reflector(v, left + j, lanes.id, min(lanes.count, warp_size));
                if (lanes.id == 0) newest_tau[lanes.group] = made;
                if (lanes.id == 0 && lanes.writes) tau[left + j] = made;
            }
            lanes.sync();
            reflect_column<S>(v, false, left + j, conjugated(newest_tau[lanes.group]), own,
                              own_col > j && own_col < width, how.down);
        }
        lanes.sync();
        if (Staged && lanes.writes)
            for_each_entry(lanes, home, [&](int i, int j) { home(i, j) = x(i, j); });
        lanes.sync();
    }
}

template <class T>
void reflect_items(gpu::Stream& stream, Reflecting how, Items<const T> a, Items<const T> tau,
                   Items<T> c) {
    if (c.empty()) return;
    constexpr std::size_t most_shared_bytes = 48 << 10;
    constexpr int most_lanes = 256;
    const auto rows = std::size_t(c.rows());
    const std::size_t fitting = most_shared_bytes / sizeof(T) / (rows + 2 * warp_size);
    how.width = int(std::min<std::size_t>(warp_size, std::bit_ceil(std::size_t(c.cols()))));
    if (fitting > 0) how.width = std::min(how.width, int(std::bit_floor(fitting)));
    if (fitting == 0 && how.job == Reflecting::Job::form) how.width = 1;
    how.down = int(std::clamp<std::size_t>(std::bit_floor(rows / 16), 1, warp_size));
    if (rows <= warp_size) how.down = 1;
    how.down = std::clamp(how.down, std::max(1, Lanes::fewest / how.width), most_lanes / how.width);
    if (fitting > 0) how.pitch = int(ceil_div(c.rows(), how.down) | 1) * how.down;
    const int lanes = how.width * how.down;
    // Lanes that repeat an item must not work on it in place, so such items have blocks to
    // themselves.
    const Launch grid = fitting > 0
                            ? Lanes::launch(lanes, c.count, how.width * how.pitch * sizeof(T))
                            : Launch{c.count, lanes};
    launch(stream, fitting > 0 ? reflect_strips<Native<T>, true> : reflect_strips<Native<T>, false>,
           grid, how, on_device(a), on_device(tau), on_device(c));
}

template <class S>
struct TinyQr {
    Items<S> all_tau;

    __device__ void operator()(Block<S> block, Index item) const {
        const Tiny<S> a(block);
        S* const taus = all_tau[item].data;
        for (int top = 0; top < min(a.rows, a.cols); ++top) {
            const S tau = taus[top] = make_reflector(block.sub(0, top, a.rows, 1), top, 0, 1);
#pragma unroll 1
            for (int col = top + 1; col < a.cols; ++col) {
                S sum = a(top, col);
#pragma unroll 1
                for (int i = top + 1; i < a.rows; ++i)
                    sum = sum + conjugated(a(i, top)) * a(i, col);
                const S factor = conjugated(tau) * sum;
                a(top, col) = a(top, col) - factor;
#pragma unroll 1
                for (int i = top + 1; i < a.rows; ++i)
                    a(i, col) = minus_product(a(i, col), factor, a(i, top));
            }
        }
    }
};

/// Reports R's first zero. As in LAPACK, a matrix of zeros is no failure, and gives zeros.
template <class S>
__global__ void screen_fits(Items<const S> all_r, Items<S> all_b, Report report) {
    const Lanes lanes(warp_size, all_b.count);
    if (!lanes.writes) return;
    const Block<const S> r = all_r[lanes.unit];
    const Block<S> b = all_b[lanes.unit];
    int first_zero = int(r.cols);
    for (int i = lanes.id; i < r.cols; i += warp_size)
        first_zero = abs1(r(i, i)) == 0 ? min(first_zero, i) : first_zero;
    first_zero = __reduce_min_sync(all_lanes, first_zero);
    bool has_entry = first_zero > 0;
    if (!has_entry)
        for_each_entry(lanes, r, [&](int i, int j) { has_entry |= abs1(r(i, j)) != 0; });
    has_entry = __any_sync(all_lanes, has_entry);
    if (!has_entry) for_each_entry(lanes, b, [&](int i, int j) { b(i, j) = S(0); });
    if (lanes.id == 0) report(lanes.unit, has_entry && first_zero < r.cols ? first_zero + 1 : 0);
}

}  // namespace
}  // namespace inlay::kernel

namespace inlay::codelets {

using kernel::Reflecting;

template <class T>
void FactorItemsQr<T>::cuda(BatchWorker on, Items<T> a, Items<T> tau) const {
    if (kernel::is_tiny(a.shape()))
        return kernel::for_each_tiny_item(
            *on.stream, a, kernel::TinyQr<kernel::Native<T>>{kernel::on_device(tau)});
    kernel::reflect_items<T>(*on.stream, {Reflecting::Job::factor, true, true, false}, a, tau, a);
}

template <class T>
void FormItemsQ<T>::cuda(BatchWorker on, Items<T> a, Items<const T> tau) const {
    kernel::reflect_items<T>(*on.stream, {Reflecting::Job::form, false, false, false}, a, tau, a);
}

template <class T>
void ApplyItemsQ<T>::cuda(BatchWorker on, Items<const T> a, Items<const T> tau, Items<T> c) const {
    kernel::reflect_items<T>(
        *on.stream,
        {Reflecting::Job::apply, adjoint, adjoint != conjugated, a.conjugated != conjugated}, a,
        tau, c);
}

template <class T>
void FitItems<T>::cuda(BatchWorker on, Items<T> a, Items<T> b) const {
    if (b.empty()) a = a.sub(0, 0, a.rows(), 0);
    const Index order = a.cols();
    const Items<T> tau = on.take<T>({order, 1}, a.count);
    const Items<T> r = a.sub(0, 0, order, order);
    on(FactorItemsQr<T>{}, a, tau);
    kernel::launch(*on.stream, kernel::screen_fits<kernel::Native<T>>,
                   kernel::Lanes::launch(kernel::warp_size, a.count), kernel::on_device(r),
                   kernel::on_device(b), on.report);
    if (!adjoint) on(ApplyItemsQ<T>{true, conjugated}, a, tau, b);
    const TriangularFactor factor{adjoint ? Triangle::lower : Triangle::upper, Diagonal::non_unit,
                                  adjoint, adjoint != conjugated};
    on(SolveItems<T>{1, {factor}, false, Failing::zero}, r, Items<const Index>{},
       b.sub(0, 0, order, b.cols()));
    if (!adjoint) return;
    const Items<T> rest = b.sub(order, 0, b.rows() - order, b.cols());
    on(CopyItems<T>{0}, rest, rest);
    on(ApplyItemsQ<T>{false, conjugated}, a, tau, b);
}

INLAY_INSTANTIATE(FactorItemsQr);
INLAY_INSTANTIATE(FormItemsQ);
INLAY_INSTANTIATE(ApplyItemsQ);
INLAY_INSTANTIATE(FitItems);

}  // namespace inlay::codelets
