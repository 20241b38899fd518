#include "interfaces/c/boundary.hpp"

namespace inlay::c_api {
namespace {

/// `start` gets both matrices, typed.
template <class Start>
inlay_status with_conversion(const inlay_matrix& a, const inlay_matrix& b, inlay_future** future,
                             Start start) {
    return call(is_collective({a, b}), future, [&] {
        return with_entry(a.type, [&]<class From>(From) {
            return with_entry(b.type, [&]<class To>(To) -> Wait {
                if constexpr (ConversionOf<To, From>)
                    return waiting_for(start(matrix<From>(a), matrix<To>(b)));
                fail(Fault::invalid_argument, "real and complex entries do not convert");
            });
        });
    });
}

}  // namespace

extern "C" {

inlay_status inlay_copy(inlay_runtime* runtime, inlay_matrix a, inlay_matrix b,
                        inlay_future** future) {
    return with_conversion(a, b, future, [&](const auto& from, const auto& to) {
        return async::copy(runtime_of(runtime, future), from, to);
    });
}

inlay_status inlay_expand(inlay_runtime* runtime, inlay_matrix a, inlay_matrix b,
                          inlay_future** future) {
    return with_conversion(a, b, future, [&](const auto& from, const auto& to) {
        return async::expand(runtime_of(runtime, future), from, to);
    });
}

inlay_status inlay_scatter(inlay_runtime* runtime, inlay_matrix local, int root,
                           inlay_matrix distributed, inlay_future** future) {
    return with_conversion(local, distributed, future, [&](const auto& from, const auto& to) {
        return async::scatter(runtime_of(runtime, future), from, root, to);
    });
}

inlay_status inlay_gather(inlay_runtime* runtime, inlay_matrix distributed, int root,
                          inlay_matrix local, inlay_future** future) {
    return with_conversion(distributed, local, future, [&](const auto& from, const auto& to) {
        return async::gather(runtime_of(runtime, future), from, root, to);
    });
}

inlay_status inlay_laswp(inlay_runtime* runtime, inlay_matrix a, const int64_t* pivots,
                         int64_t count, int64_t first, int backwards, inlay_future** future) {
    return in_precision(a.type, {a}, future, [&]<class T>(T) {
        require(count >= 0, "there cannot be {} swaps", count);
        require(count == 0 || pivots != nullptr, "the pivots are null");
        return waiting_for(async::laswp(runtime_of(runtime, future), matrix<T>(a),
                                        {pivots, std::size_t(count)}, first, backwards != 0));
    });
}

}  // extern "C"

}  // namespace inlay::c_api
