#pragma once
// From C's arguments to C++'s, and from exceptions to status codes.

#include <bit>

#include "inlay/inlay.h"
#include "inlay/inlay.hpp"
#include "interfaces/call/description.hpp"
#include "interfaces/memory/enumerators.hpp"
#include "runtime/base/error.hpp"
#include "runtime/base/float_mode.hpp"

// NOLINTBEGIN(readability-identifier-naming)
struct inlay_runtime {
    inlay::Runtime runtime;
};

struct inlay_future {
    std::function<void()> wait;
};
// NOLINTEND(readability-identifier-naming)

template <>
inline constexpr auto inlay::enumerators_of<inlay_type> = inlay::enumerators(
    "inlay_type", "float", "double", "complex float", "complex double", "half", "bfloat16");

namespace inlay::c_api {

/// Records the text of the exception that is being handled.
inlay_status status_of_exception() noexcept;

template <class Body>
inlay_status guarded(Body body) noexcept {
    try {
        const RoundingScope no_traps(std::fegetround());
        body();
        return INLAY_OK;
    } catch (...) {
        return status_of_exception();
    }
}

template <class T>
T& given(T* pointer, const char* name) {
    require(pointer != nullptr, "{} is null", name);
    return *pointer;
}

using Wait = std::function<void()>;

using Matrices = std::initializer_list<inlay_matrix>;

inline bool is_collective(Matrices matrices) {
    return std::ranges::any_of(matrices, [](const auto& array) { return array.spread != nullptr; });
}

/// `start` makes the call, and returns how to wait for it.
template <class Start>
inlay_status call(bool collective, inlay_future** future, Start start) {
    if (future != nullptr) *future = nullptr;
    return guarded([&] {
        Wait wait = detail::or_refuse(collective, start);
        if (future == nullptr) return wait();
        *future = new inlay_future{std::move(wait)};
    });
}

inline const Runtime& runtime_of(const inlay_runtime* handle) {
    return given(handle, "the runtime").runtime;
}
/// For a call, which is waited for at once if it is given no place for its future.
inline Runtime runtime_of(const inlay_runtime* handle, inlay_future** future) {
    return future == nullptr ? runtime_of(handle).blocking() : runtime_of(handle);
}

inline Wait waiting_for(Future<> future) {
    return [shared = std::make_shared<Future<>>(std::move(future))] { shared->get(); };
}
inline Wait waiting_for(Future<double> future, double& result) {
    return [&result, shared = std::make_shared<Future<double>>(std::move(future))] {
        result = shared->get();
    };
}
inline Wait waiting_for(Future<EigenStatus> future, inlay_eigen_result& result) {
    return [&result, shared = std::make_shared<Future<EigenStatus>>(std::move(future))] {
        const EigenStatus status = shared->get();
        result = {status.info, status.found};
    };
}
inline Wait waiting_for(Future<ConditionStatus> future, double& rcond) {
    return [&rcond, shared = std::make_shared<Future<ConditionStatus>>(std::move(future))] {
        rcond = shared->get().rcond;
    };
}
inline Wait waiting_for(Future<RankStatus> future, Index& rank) {
    return [&rank, shared = std::make_shared<Future<RankStatus>>(std::move(future))] {
        rank = shared->get().rank;
    };
}
template <class Status>
Wait waiting_for(Future<Status> future, Index& info) {
    return [&info, shared = std::make_shared<Future<Status>>(std::move(future))] {
        info = shared->get().info;
    };
}

/// C's enumerators are in the order of C++'s, but C lets an enum hold any int.
template <class Enum, class Given>
Enum option(const Given& value, const char* name) {
    return enumerator<Enum>(std::bit_cast<int>(value), name);
}

/// Calls `visit` with a value of the type.
template <class Visit>
auto with_entry(const inlay_type& type, Visit visit) {
    switch (option<inlay_type>(type, "inlay_type")) {
        case INLAY_FLOAT:
            return visit(float{});
        case INLAY_DOUBLE:
            return visit(double{});
        case INLAY_COMPLEX_FLOAT:
            return visit(std::complex<float>{});
        case INLAY_COMPLEX_DOUBLE:
            return visit(std::complex<double>{});
        case INLAY_HALF:
            return visit(Half{});
        default:
            return visit(BFloat16{});
    }
}

template <class Visit>
auto with_scalar(const inlay_type& type, Visit visit) {
    return with_entry(type, [&]<class T>(T entry) -> decltype(visit(0.0)) {
        if constexpr (Scalar<T>) return visit(entry);
        fail(Fault::invalid_argument, "this routine does not take 16-bit entries");
    });
}

template <class Start>
inlay_status in_precision(const inlay_type& type, Matrices matrices, inlay_future** future,
                          Start start) {
    return call(is_collective(matrices), future, [&] { return with_scalar(type, start); });
}

template <class T>
T entry_from(inlay_scalar value) {
    if constexpr (Complex<T>) {
        return T(std::complex(value.real, value.imag));
    } else {
        return T(value.real);
    }
}

template <class T>
Compute<T> scalar(inlay_scalar value) {
    require(Complex<T> || value.imag == 0, "a scalar for real matrices has an imaginary part");
    return entry_from<Compute<T>>(value);
}

/// Throws unless its entries have the type with this name.
detail::View view_of(const inlay_matrix& array, const char* type);

template <class T>
Matrix<T> matrix(const inlay_matrix& array) {
    return Matrix<T>(view_of(array, detail::type_name<T>));
}

/// It refers to `items`.
template <class T>
detail::BatchView batch_of(const inlay_batch& items) {
    require(items.count >= 0, "a batch cannot have {} items", items.count);
    const auto listed = std::size_t(items.pointers != nullptr ? items.count : 0);
    return {matrix<T>(items.first).untyped(),
            {&items.count, 1},
            {&items.stride, 1},
            {items.pointers, listed}};
}

inline Math option_of(const inlay_math& math) {
    return option<Math>(math, "inlay_math");
}
inline Op option_of(const inlay_op& op) {
    return option<Op>(op, "inlay_op");
}
inline Triangle option_of(const inlay_triangle& triangle) {
    return option<Triangle>(triangle, "inlay_triangle");
}
inline Side option_of(const inlay_side& side) {
    return option<Side>(side, "inlay_side");
}
inline Diagonal option_of(const inlay_diagonal& diagonal) {
    return option<Diagonal>(diagonal, "inlay_diagonal");
}
inline Job option_of(const inlay_job& job) {
    return option<Job>(job, "inlay_job");
}
inline Pencil option_of(const inlay_pencil& pencil) {
    return option<Pencil>(pencil, "inlay_pencil");
}
inline Norm option_of(const inlay_norm_kind& kind) {
    return option<Norm>(kind, "inlay_norm_kind");
}
inline Layout option_of(const inlay_layout& layout) {
    return option<Layout>(layout, "inlay_layout");
}

/// Calls a routine with the matrices as its operands.
template <class Routine>
auto start(const Runtime& runtime, const Routine& routine, Matrices matrices) {
    routines::Views<Routine> views;
    for (std::size_t i = 0; i < views.size(); ++i)
        views[i] = view_of(std::data(matrices)[i], Routine::operands[i].type);
    return routines::start(runtime, routine, views);
}

}  // namespace inlay::c_api
