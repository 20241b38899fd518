#include "codelets/batched/decompose_items.hpp"
#include "codelets/batched/small_heev.cuh"
#include "codelets/vendor/cusolver.hpp"
#include "codelets/vendor/heev_guard.cuh"

namespace inlay::kernel {
namespace {

int lanes_to_copy(Shape item) {
    return Lanes::for_rows(item.rows * item.cols / 8, 256);
}

template <class S, class R>
__global__ void normalize_items(Items<const S> from, Given given, Items<S> to, R* sizes,
                                int lane_count) {
    const Lanes lanes(lane_count, to.count);
    const Block<S> copy = to[lanes.unit];
    sizes[lanes.unit] = copy_normalized(lanes, from[lanes.unit], from.conjugated, given, copy);
    if (given == Given::all) return;
    for_each_entry(lanes, copy,
                   [&](int i, int j) { copy(i, j) = HeevGuard<R>::enlarged(copy(i, j), i == j); });
}

/// A warp has each value, and its vector if there are any.
template <class S, class R>
__global__ void check_heevs(Items<S> all, bool vectors, R* values, int* infos) {
    const Index place = global_thread() / warp_size;
    const Index item = place / all.cols();
    if (item >= all.count) return;
    if (lane_id() == 0) values[place] /= HeevGuard<R>::enlargement;
    if (vectors &&
        !HeevGuard<R>::has_unit_norm(all[item].sub(0, place % all.cols(), all.rows(), 1)))
        infos[item] = 1;
}

/// Jacobi's rotations do not quite keep lengths, and the vectors' drift is also in their value.
template <class S, class R>
__global__ void undo_drift(Items<S> all_u, Items<S> all_v, Items<R> all_values, int lane_count) {
    const Lanes lanes(lane_count, all_u.count);
    const auto normalize = [&](Block<S> vectors, Index col) {
        const bool has_entry = col < vectors.cols && lanes.id < vectors.rows;
        const S entry = has_entry ? vectors(lanes.id, col) : S(0);
        const R length = sqrt(sum_across(real_part(entry * conjugated(entry)), lanes.count));
        if (has_entry && lanes.writes) vectors(lanes.id, col) = scaled(entry, 1 / length);
        return length;
    };
    R* const values = all_values[lanes.unit].data;
    for (Index col = 0; col < max(all_u.cols(), all_v.cols()); ++col) {
        const R drift = normalize(all_u[lanes.unit], col) * normalize(all_v[lanes.unit], col);
        if (lanes.writes && lanes.id == 0 && col < all_values.rows())
            values[col] = min(values[col] / drift, col > 0 ? values[col - 1] : R(INFINITY));
    }
}

/// Without any vectors found, they are the identity's.
template <class S, class R>
__global__ void deliver_vectors(Items<const S> found, const R* sizes, const int* infos, Items<S> to,
                                int lane_count) {
    const Lanes lanes(lane_count, to.count);
    if (!lanes.writes || (!found.empty() && infos[lanes.unit] != 0)) return;
    const Block<const S> from = found[lanes.unit];
    const Block<S> target = to[lanes.unit];
    const R size = sizes[lanes.unit];
    for_each_entry(lanes, target, [&](int i, int j) {
        const S entry = isnan(size) ? S(size) : found.empty() ? S(i == j ? 1 : 0) : from(i, j);
        target(i, j) = found.conjugated ? conjugated(entry) : entry;
    });
}

template <class R>
__global__ void deliver_values(const R* found, const R* sizes, const int* infos, Items<R> to,
                               Report report, bool refuses) {
    const Lanes lanes(Lanes::fewest, to.count);
    if (!lanes.writes) return;
    const Index item = lanes.unit;
    for (Index i = lanes.id; i < to.rows(); i += lanes.count)
        to[item].data[i] = found[item * to.rows() + i] * sizes[item];
    const int info = to.rows() > 0 ? infos[item] : 0;
    if (lanes.id == 0 && info == 0) report(item, 0);
    if (lanes.id == 0 && refuses && info != 0) report.refuse(item);
}

/// The copies of a task's items, with what cuSOLVER finds of them.
template <class T>
struct ScaledItems {
    using R = Real<T>;

    ScaledItems(codelets::BatchWorker& worker, Items<const T> given, Given part)
        : on(worker),
          a(on.take<T>(given.shape(), given.count)),
          values(on.take<R>({std::min(given.rows(), given.cols()), 1}, given.count)),
          sizes(on.take<R>(given.count)),
          infos(on.take<int>(given.count)) {
        const int lanes = lanes_to_copy(a.shape());
        launch(*on.stream, normalize_items<Native<T>, R>, Lanes::launch(lanes, a.count),
               on_device(given), part, on_device(a), sizes, lanes);
    }

    /// `solve(items, workspace, bytes)` gets as many at a time as the rest of the workspace is for.
    template <class Needs, class Solve>
    void in_turns(Needs bytes_for, Solve solve) const {
        Index most = a.empty() ? 0 : a.count;
        while (most > 1 && bytes_for(most) > on.workspace.size()) most = ceil_div(most, 2);
        for (Index first = 0; most > 0 && first < a.count; first += most) {
            const Range items{first, std::min(a.count, first + most)};
            const std::size_t bytes = bytes_for(items.size());
            solve(items,
                  bytes <= on.workspace.size() ? on.workspace.data() : on.stream->scratch(bytes),
                  bytes);
        }
    }

    void deliver(Items<const T> found, Items<T> to) const {
        const int lanes = lanes_to_copy(to.shape());
        if (to.empty()) return;
        launch(*on.stream, deliver_vectors<Native<T>, R>, Lanes::launch(lanes, a.count),
               on_device(found), sizes, infos, on_device(to), lanes);
    }
    void deliver(Items<R> to, bool refuses) const {
        launch(*on.stream, deliver_values<R>, Lanes::launch(Lanes::fewest, a.count),
               values.like.data, sizes, infos, to, on.report, refuses);
    }

    codelets::BatchWorker& on;
    Items<T> a;
    Items<R> values;
    R* sizes;
    int* infos;
};

}  // namespace
}  // namespace inlay::kernel

#define INLAY_TYPED_CUSOLVER(T, name)                                                 \
    form_for<T>(INLAY_CUSOLVER(cusolverDnS##name), INLAY_CUSOLVER(cusolverDnD##name), \
                INLAY_CUSOLVER(cusolverDnC##name), INLAY_CUSOLVER(cusolverDnZ##name))

namespace inlay::codelets {

template <class T>
void HeevItems<T>::cuda(BatchWorker on, Items<T> a, Items<Real<T>> values) const {
    using kernel::Given;
    const Given given = triangle == Triangle::lower ? Given::lower : Given::upper;
    constexpr bool vendor_has_it = CUSOLVER_VERSION >= 11701;
    if (!vendor_has_it || a.rows() <= largest_own) {
        const Items<T> copies = on.take<T>(a.shape(), is_staged(a.rows()) ? 0 : a.count);
        return kernel::solve_small_heevs(*on.stream, a, given, vectors, copies, values, on.report);
    }
#if CUSOLVER_VERSION >= 11701
    const kernel::ScaledItems<T> work(on, a, given);
    auto* const handle = cusolver::handle_of(*on.stream);
    const auto job = vectors ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR;
    const int n = narrow(a.rows());
    const auto call = [&](auto routine, Index first, auto... rest) {
        constexpr cudaDataType type = cublas::data_type<T>;
        cusolver::check(routine(handle, nullptr, job, CUBLAS_FILL_MODE_LOWER, n, type,
                                work.a[first].data, n, cublas::data_type<Real<T>>,
                                work.values[first].data, type, rest...));
    };
    std::size_t on_host = 0;
    const auto bytes_for = [&](Index count) {
        std::size_t bytes = 0;
        call(INLAY_CUSOLVER(cusolverDnXsyevBatched_bufferSize), 0, &bytes, &on_host, count);
        return bytes;
    };
    work.in_turns(bytes_for, [&](Range items, void* room, std::size_t bytes) {
        std::vector<std::byte> host_work(on_host);
        call(INLAY_CUSOLVER(cusolverDnXsyevBatched), items.begin, room, bytes, host_work.data(),
             on_host, work.infos + items.begin, items.size());
        if (on_host > 0) gpu::wait_for(*on.stream);
    });
    kernel::launch(*on.stream, kernel::check_heevs<kernel::Native<T>, Real<T>>,
                   {ceil_div(a.count * n * kernel::warp_size, kernel::Launch{}.threads)},
                   kernel::on_device(work.a), vectors, work.values.like.data, work.infos);
    if (vectors) work.deliver(work.a, a);
    work.deliver(values, false);
    // The items on which it failed are still as they were given.
    kernel::solve_small_heevs(*on.stream, a, given, vectors, work.a, values, on.report, work.infos);
#endif
}

template <class T>
void SvdItems<T>::cuda(BatchWorker on, Items<const T> a, Items<T> u, Items<T> vh,
                       Items<Real<T>> values) const {
    const kernel::ScaledItems<T> work(on, a, kernel::Given::all);
    const int m = a.empty() ? 0 : narrow(a.rows());
    const int n = a.empty() ? 0 : narrow(a.cols());
    const Items<T> left = on.take<T>({m, m}, a.count);
    Items<T> right = on.take<T>({n, n}, a.count);
    gesvdjInfo_t made = nullptr;
    cusolver::check(INLAY_CUSOLVER(cusolverDnCreateGesvdjInfo)(&made));
    const std::shared_ptr<gesvdjInfo> settings(made, INLAY_CUSOLVER(cusolverDnDestroyGesvdjInfo));
    const auto call = [&](auto routine, Range items, auto... rest) {
        const auto of = [&](Items<T> all) { return cublas::entries(all[items.begin]); };
        cusolver::check(
            routine(cusolver::handle_of(*on.stream),
                    u.empty() && vh.empty() ? CUSOLVER_EIG_MODE_NOVECTOR : CUSOLVER_EIG_MODE_VECTOR,
                    m, n, of(work.a), m, work.values[items.begin].data, of(left), m, of(right), n,
                    rest..., settings.get(), narrow(items.size())));
    };
    const auto bytes_for = [&](Index count) {
        int entries = 0;
        call(INLAY_TYPED_CUSOLVER(T, gesvdjBatched_bufferSize), {0, count}, &entries);
        return entries * sizeof(T);
    };
    work.in_turns(bytes_for, [&](Range items, void* room, std::size_t bytes) {
        call(INLAY_TYPED_CUSOLVER(T, gesvdjBatched), items, static_cast<cublas::Own<T>*>(room),
             int(bytes / sizeof(T)), work.infos + items.begin);
    });
    if (!u.empty() || !vh.empty()) {
        const int lanes = kernel::Lanes::for_rows(std::max(m, n), kernel::warp_size);
        kernel::launch(*on.stream, kernel::undo_drift<kernel::Native<T>, Real<T>>,
                       kernel::Lanes::launch(lanes, a.count), kernel::on_device(left),
                       kernel::on_device(right), work.values, lanes);
    }
    right.conjugated = true;
    work.deliver(left, u);
    work.deliver(right.transposed(), vh);
    work.deliver(values, true);
}

#undef INLAY_TYPED_CUSOLVER

INLAY_INSTANTIATE(HeevItems);
INLAY_INSTANTIATE(SvdItems);

}  // namespace inlay::codelets
