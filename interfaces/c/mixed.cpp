#include "interfaces/c/boundary.hpp"

namespace inlay::c_api {
namespace {

/// `solve` gets A, B and the precision as C++ has them.
template <class Solve>
inlay_status run_mixed(const inlay_matrix& a, const inlay_matrix& b, const inlay_precision& updates,
                       inlay_mixed_result* result, inlay_future** future, Solve solve) {
    return in_precision(a.type, {a, b}, future, [&]<class T>(T) -> Wait {
        if constexpr (InDoubles<T>) {
            inlay_mixed_result& found = given(result, "the result");
            const auto call = std::make_shared<Future<MixedStatus>>(
                solve(matrix<T>(a), matrix<T>(b), option<Precision>(updates, "inlay_precision")));
            return [&found, call] {
                const MixedStatus status = call->get();
                found = {status.info, status.iterations, status.fell_back ? 1 : 0};
            };
        }
        fail(Fault::invalid_argument, "a solve in mixed precision takes doubles, real or complex");
    });
}

}  // namespace

extern "C" {

inlay_status inlay_gesv_mixed_async(inlay_runtime* runtime, inlay_matrix a, inlay_matrix b,
                                    inlay_precision updates, inlay_mixed_result* result,
                                    inlay_future** future) {
    return run_mixed(a, b, updates, result, future, [&](const auto&... arguments) {
        return async::gesv_mixed(runtime_of(runtime, future), arguments...);
    });
}

inlay_status inlay_posv_mixed_async(inlay_runtime* runtime, inlay_triangle triangle, inlay_matrix a,
                                    inlay_matrix b, inlay_precision updates,
                                    inlay_mixed_result* result, inlay_future** future) {
    return run_mixed(a, b, updates, result, future, [&](const auto&... arguments) {
        return async::posv_mixed(runtime_of(runtime, future), option_of(triangle), arguments...);
    });
}

inlay_status inlay_gesv_mixed(inlay_runtime* runtime, inlay_matrix a, inlay_matrix b,
                              inlay_precision updates, inlay_mixed_result* result) {
    return inlay_gesv_mixed_async(runtime, a, b, updates, result, nullptr);
}

inlay_status inlay_posv_mixed(inlay_runtime* runtime, inlay_triangle triangle, inlay_matrix a,
                              inlay_matrix b, inlay_precision updates, inlay_mixed_result* result) {
    return inlay_posv_mixed_async(runtime, triangle, a, b, updates, result, nullptr);
}

}  // extern "C"

}  // namespace inlay::c_api
