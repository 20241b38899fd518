// The C functions of the routines in interfaces/batches/list.hpp, but for GEMM's.

#include "interfaces/batches/list.hpp"
#include "interfaces/c/boundary.hpp"

namespace inlay::c_api {
namespace {

#define INLAY_HAS_C_FUNCTION(name, Description) \
    [[gnu::used]] constexpr auto* batch_function_of_##name = inlay_##name##_batched;
INLAY_BATCHED_ROUTINES(INLAY_HAS_C_FUNCTION)
#undef INLAY_HAS_C_FUNCTION

/// C does not say how long a list is, so it is taken to be long enough.
struct ListOfItems {
    const void* data;
    Index entries = Index{1} << 56;
};

struct ReflectorsOfItems {
    const void* tau;
    Index count;
    const inlay_batch& a;
};

template <class T, class Member, class Given>
void set_member(Member& member, const Given& value) {
    if constexpr (std::is_enum_v<Given>) {
        member = option_of(value);
    } else if constexpr (std::is_same_v<Given, inlay_scalar>) {
        member = scalar<T>(value);
    } else if constexpr (std::is_same_v<Given, ListOfItems>) {
        void* const data = const_cast<void*>(value.data);
        member = {static_cast<Member::pointer>(data),
                  std::size_t(value.data != nullptr ? value.entries : 0)};
    } else {
        const auto& [tau, count, a] = value;
        const Index parts = a.stride == 0 && a.pointers == nullptr ? 1 : a.count;
        require(count >= 0 && count <= INT32_MAX, "there cannot be {} reflectors", count);
        require(tau != nullptr || count == 0 || a.count == 0, "tau is null");
        set_member<T>(member, ListOfItems{tau, count * std::clamp<Index>(parts, 0, INT32_MAX)});
    }
}

struct BatchResults {
    inlay_future** future;
    Index* info = nullptr;
    inlay_batch_result* summary = nullptr;
};

/// A whole C function. The batches and the parameters are in the order of the description.
template <template <class> class Description, class... Parameters>
inlay_status run_on_batches(const inlay_runtime* runtime, std::initializer_list<inlay_batch> given,
                            BatchResults results, const Parameters&... parameters) {
    return in_precision(given.begin()->first.type, {}, results.future, [&]<class T>(T) -> Wait {
        using Routine = Description<T>;
        if constexpr (!std::is_void_v<typename Routine::Result>) {
            require(results.info != nullptr || results.summary != nullptr,
                    "info and result are both null");
        }
        Routine routine{};
        [&]<std::size_t... I>(std::index_sequence<I...>) {
            (set_member<T>(routine.*std::get<I>(Routine::parameters).member, parameters), ...);
        }
        (std::index_sequence_for<Parameters...>());
        routines::Batches<Routine> batches;
        std::ranges::transform(given, batches.begin(), &batch_of<T>);
        const std::span info(results.info, results.info != nullptr ? INT32_MAX : 0);
        return [summary = results.summary,
                future = std::make_shared<Future<BatchStatus>>(routines::start_batch(
                    runtime_of(runtime, results.future), routine, batches, info))] {
            const BatchStatus status = future->get();
            if (summary != nullptr) *summary = {status.failed, status.first, status.info};
        };
    });
}

}  // namespace

extern "C" {

inlay_status inlay_trsm_batched(inlay_runtime* runtime, inlay_side side, inlay_triangle triangle,
                                inlay_diagonal diagonal, inlay_scalar alpha, inlay_batch a,
                                inlay_batch b, inlay_future** future) {
    return run_on_batches<routines::Trsm>(runtime, {a, b}, {future}, side, triangle, diagonal,
                                          alpha);
}

inlay_status inlay_getrf_batched(inlay_runtime* runtime, inlay_batch a, int64_t* pivots,
                                 int64_t* info, inlay_batch_result* result, inlay_future** future) {
    return run_on_batches<routines::Getrf>(runtime, {a}, {future, info, result},
                                           ListOfItems{pivots});
}

inlay_status inlay_getrs_batched(inlay_runtime* runtime, inlay_op op, inlay_batch factors,
                                 const int64_t* pivots, inlay_batch b, inlay_future** future) {
    return run_on_batches<routines::Getrs>(runtime, {factors, b}, {future}, op,
                                           ListOfItems{pivots});
}

inlay_status inlay_gesv_batched(inlay_runtime* runtime, inlay_batch a, inlay_batch b,
                                int64_t* pivots, int64_t* info, inlay_batch_result* result,
                                inlay_future** future) {
    return run_on_batches<routines::Gesv>(runtime, {a, b}, {future, info, result},
                                          ListOfItems{pivots});
}

inlay_status inlay_getri_batched(inlay_runtime* runtime, inlay_batch factors, const int64_t* pivots,
                                 int64_t* info, inlay_batch_result* result, inlay_future** future) {
    return run_on_batches<routines::Getri>(runtime, {factors}, {future, info, result},
                                           ListOfItems{pivots});
}

inlay_status inlay_potrf_batched(inlay_runtime* runtime, inlay_triangle triangle, inlay_batch a,
                                 int64_t* info, inlay_batch_result* result, inlay_future** future) {
    return run_on_batches<routines::Potrf>(runtime, {a}, {future, info, result}, triangle);
}

inlay_status inlay_potrs_batched(inlay_runtime* runtime, inlay_triangle triangle,
                                 inlay_batch factor, inlay_batch b, inlay_future** future) {
    return run_on_batches<routines::Potrs>(runtime, {factor, b}, {future}, triangle);
}

inlay_status inlay_posv_batched(inlay_runtime* runtime, inlay_triangle triangle, inlay_batch a,
                                inlay_batch b, int64_t* info, inlay_batch_result* result,
                                inlay_future** future) {
    return run_on_batches<routines::Posv>(runtime, {a, b}, {future, info, result}, triangle);
}

inlay_status inlay_geqrf_batched(inlay_runtime* runtime, inlay_batch a, void* tau,
                                 inlay_future** future) {
    return run_on_batches<routines::Geqrf>(runtime, {a}, {future}, ListOfItems{tau});
}

inlay_status inlay_ormqr_batched(inlay_runtime* runtime, inlay_side side, inlay_op op,
                                 inlay_batch reflectors, const void* tau, int64_t count,
                                 inlay_batch c, inlay_future** future) {
    return run_on_batches<routines::Ormqr>(runtime, {reflectors, c}, {future}, side, op,
                                           ReflectorsOfItems{tau, count, reflectors});
}

inlay_status inlay_orgqr_batched(inlay_runtime* runtime, inlay_batch a, const void* tau,
                                 int64_t count, inlay_future** future) {
    return run_on_batches<routines::Orgqr>(runtime, {a}, {future},
                                           ReflectorsOfItems{tau, count, a});
}

inlay_status inlay_gels_batched(inlay_runtime* runtime, inlay_op op, inlay_batch a, inlay_batch b,
                                int64_t* info, inlay_batch_result* result, inlay_future** future) {
    return run_on_batches<routines::Gels>(runtime, {a, b}, {future, info, result}, op);
}

inlay_status inlay_heev_batched(inlay_runtime* runtime, inlay_job job, inlay_triangle triangle,
                                inlay_batch a, void* values, int64_t* info,
                                inlay_batch_result* result, inlay_future** future) {
    return run_on_batches<routines::Heev>(runtime, {a}, {future, info, result}, job, triangle,
                                          ListOfItems{values});
}

inlay_status inlay_svd_batched(inlay_runtime* runtime, inlay_batch a, void* values, inlay_batch u,
                               inlay_batch vh, inlay_future** future) {
    return run_on_batches<routines::Svd>(runtime, {a, u, vh}, {future}, ListOfItems{values});
}

}  // extern "C"

}  // namespace inlay::c_api
