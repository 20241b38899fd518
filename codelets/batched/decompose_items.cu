// cuSOLVER works on scaled copies, in which an item with a NaN is all zeros.

#include <optional>

#include "codelets/batched/decompose_items.hpp"
#include "codelets/batched/lanes.cuh"
#include "codelets/vendor/cusolver.hpp"

namespace inlay::kernel {
namespace {

int lanes_to_copy(Shape item) {
    return Lanes::for_rows(item.rows * item.cols / 8, 256);
}

/// `sizes` get the factors that undo the scaling, or NaNs.
template <class S, class R>
__global__ void normalize_items(Items<const S> from, bool hermitian, Triangle triangle, Items<S> to,
                                R* sizes, int lane_count) {
    __shared__ R of_warps[warp_size];
    const Lanes lanes(lane_count, to.count);
    const Block<const S> a = from[lanes.unit];
    const Block<S> copy = to[lanes.unit];
    const auto is_given = [&](int i, int j) {
        return !hermitian || (triangle == Triangle::lower ? i >= j : i <= j);
    };
    const auto given = [&](int i, int j) {
        if (hermitian && i == j) return S(real_part(a(i, j)));
        return from.conjugated ? conjugated(a(i, j)) : a(i, j);
    };
    R largest = 0;
    for_each_entry(lanes, a, [&](int i, int j) {
        if (!is_given(i, j)) return;
        const S entry = given(i, j);
        largest = max(largest, isnan(abs1(entry)) ? R(INFINITY) : largest_part(entry));
    });
    largest = max_across(largest, min(lanes.count, warp_size));
    if (lanes.count > warp_size) {
        of_warps[warp_id()] = largest;
        __syncthreads();
        largest = max_across(lane_id() < warp_count() ? of_warps[lane_id()] : 0, warp_size);
    }
    if (!lanes.writes) return;
    const R size = isinf(largest) ? R(NAN) : power_of_two_near(largest);
    const R shrink = 1 / size;
    sizes[lanes.unit] = size;
    for_each_entry(lanes, copy, [&](int i, int j) {
        copy(i, j) =
            isnan(size) ? S(0) : scaled(is_given(i, j) ? given(i, j) : conjugated(given(j, i)), shrink);
    });
}

/// Without any vectors found, they are the identity's.
template <class S, class R>
__global__ void deliver_vectors(Items<const S> found, const R* sizes, Items<S> to, int lane_count) {
    const Lanes lanes(lane_count, to.count);
    if (!lanes.writes) return;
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
    if (lanes.id == 0 && !refuses) report(item, info);
    if (lanes.id == 0 && refuses && info != 0) report.refuse(item);
}

/// The copies of a task's items, with what cuSOLVER finds of them.
template <class T>
struct ScaledItems {
    using R = Real<T>;

    ScaledItems(codelets::BatchWorker& worker, Items<const T> given, std::optional<Triangle> triangle)
        : on(worker),
          a(on.take<T>(given.shape(), given.count)),
          values(on.take<R>({std::min(given.rows(), given.cols()), 1}, given.count)),
          sizes(on.take<R>(given.count)),
          infos(on.take<int>(given.count)) {
        const int lanes = lanes_to_copy(a.shape());
        launch(*on.stream, normalize_items<Native<T>, R>, Lanes::launch(lanes, a.count),
               on_device(given), triangle.has_value(), triangle.value_or(Triangle::lower),
               on_device(a), sizes, lanes);
    }

    /// `solve(items, workspace, bytes)` gets as many at a time as the rest of the workspace is for.
    template <class Needs, class Solve>
    void in_turns(Needs bytes_for, Solve solve) const {
        Index most = a.empty() ? 0 : a.count;
        while (most > 1 && bytes_for(most) > on.workspace.size()) most = ceil_div(most, 2);
        for (Index first = 0; most > 0 && first < a.count; first += most) {
            const Range items{first, std::min(a.count, first + most)};
            const std::size_t bytes = bytes_for(items.size());
            solve(items, bytes <= on.workspace.size() ? on.workspace.data() : on.stream->scratch(bytes),
                  bytes);
        }
    }

    void deliver(Items<const T> found, Items<T> to) const {
        const int lanes = lanes_to_copy(to.shape());
        if (to.empty()) return;
        launch(*on.stream, deliver_vectors<Native<T>, R>, Lanes::launch(lanes, a.count),
               on_device(found), sizes, on_device(to), lanes);
    }
    void deliver(Items<R> to, bool refuses) const {
        launch(*on.stream, deliver_values<R>, Lanes::launch(Lanes::fewest, a.count), values.like.data,
               sizes, infos, to, on.report, refuses);
    }

    codelets::BatchWorker& on;
    Items<T> a;
    Items<R> values;
    R* sizes;
    int* infos;
};

template <class Info>
std::shared_ptr<Info> jacobi_settings(cusolverStatus_t (*create)(Info**),
                                      cusolverStatus_t (*destroy)(Info*)) {
    Info* made = nullptr;
    cusolver::check(create(&made));
    return {made, destroy};
}

}  // namespace
}  // namespace inlay::kernel

#define INLAY_TYPED_CUSOLVER(T, real, complex)                                                   \
    form_for<T>(INLAY_CUSOLVER(cusolverDnS##real), INLAY_CUSOLVER(cusolverDnD##real),            \
                INLAY_CUSOLVER(cusolverDnC##complex), INLAY_CUSOLVER(cusolverDnZ##complex))

namespace inlay::codelets {

template <class T>
void HeevItems<T>::cuda(BatchWorker on, Items<T> a, Items<Real<T>> values) const {
    const kernel::ScaledItems<T> work(on, a, triangle);
    const cusolverDnHandle_t handle = cusolver::handle_of(*on.stream);
    const auto job = vectors ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR;
    const int n = narrow(a.rows());
#if CUSOLVER_VERSION >= 11701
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
#else
    const auto settings = kernel::jacobi_settings(INLAY_CUSOLVER(cusolverDnCreateSyevjInfo),
                                                  INLAY_CUSOLVER(cusolverDnDestroySyevjInfo));
    const auto call = [&](auto routine, Range items, auto... rest) {
        cusolver::check(routine(handle, job, CUBLAS_FILL_MODE_LOWER, n,
                                cublas::entries(work.a[items.begin]), n, work.values[items.begin].data,
                                rest..., settings.get(), narrow(items.size())));
    };
    const auto bytes_for = [&](Index count) {
        int entries = 0;
        call(INLAY_TYPED_CUSOLVER(T, syevjBatched_bufferSize, heevjBatched_bufferSize), {0, count},
             &entries);
        return entries * sizeof(T);
    };
    work.in_turns(bytes_for, [&](Range items, void* room, std::size_t bytes) {
        call(INLAY_TYPED_CUSOLVER(T, syevjBatched, heevjBatched), items,
             static_cast<cublas::Own<T>*>(room), int(bytes / sizeof(T)), work.infos + items.begin);
    });
#endif
    if (vectors) work.deliver(work.a, a);
    work.deliver(values, false);
}

template <class T>
void SvdItems<T>::cuda(BatchWorker on, Items<const T> a, Items<T> u, Items<T> vh,
                       Items<Real<T>> values) const {
    const kernel::ScaledItems<T> work(on, a, std::nullopt);
    const int m = a.empty() ? 0 : narrow(a.rows());
    const int n = a.empty() ? 0 : narrow(a.cols());
    const Items<T> left = on.take<T>({m, m}, a.count);
    Items<T> right = on.take<T>({n, n}, a.count);
    const auto settings = kernel::jacobi_settings(INLAY_CUSOLVER(cusolverDnCreateGesvdjInfo),
                                                  INLAY_CUSOLVER(cusolverDnDestroyGesvdjInfo));
    const auto call = [&](auto routine, Range items, auto... rest) {
        const auto of = [&](Items<T> all) { return cublas::entries(all[items.begin]); };
        cusolver::check(
            routine(cusolver::handle_of(*on.stream),
                    u.empty() && vh.empty() ? CUSOLVER_EIG_MODE_NOVECTOR : CUSOLVER_EIG_MODE_VECTOR, m,
                    n, of(work.a), m, work.values[items.begin].data, of(left), m, of(right), n, rest...,
                    settings.get(), narrow(items.size())));
    };
    const auto bytes_for = [&](Index count) {
        int entries = 0;
        call(INLAY_TYPED_CUSOLVER(T, gesvdjBatched_bufferSize, gesvdjBatched_bufferSize), {0, count},
             &entries);
        return entries * sizeof(T);
    };
    work.in_turns(bytes_for, [&](Range items, void* room, std::size_t bytes) {
        call(INLAY_TYPED_CUSOLVER(T, gesvdjBatched, gesvdjBatched), items,
             static_cast<cublas::Own<T>*>(room), int(bytes / sizeof(T)), work.infos + items.begin);
    });
    right.conjugated = true;
    work.deliver(left, u);
    work.deliver(right.transposed(), vh);
    work.deliver(values, true);
}

#undef INLAY_TYPED_CUSOLVER

INLAY_INSTANTIATE(HeevItems);
INLAY_INSTANTIATE(SvdItems);

}  // namespace inlay::codelets
