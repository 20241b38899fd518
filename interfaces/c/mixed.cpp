#include "interfaces/c/boundary.hpp"

namespace inlay::c_api {
namespace {

/// `solve` gets A, B and the precision as C++ has them.
template <class Solve>
inlay_status run_mixed(const inlay_matrix& a, const inlay_matrix& b, const inlay_precision& updates,
                       inlay_mixed_result* result, Solve solve) {
    return in_precision(a.type, {a, b}, nullptr, [&]<class T>(T) -> Wait {
        if constexpr (std::is_same_v<T, Wide<T>>) {
            inlay_mixed_result& found = given(result, "the result");
            const MixedStatus status =
                solve(matrix<T>(a), matrix<T>(b), option<Precision>(updates, "inlay_precision"));
            found = {status.info, status.iterations, status.fell_back ? 1 : 0};
            return [] {};
        }
        fail(Fault::invalid_argument, "a solve in mixed precision takes doubles, real or complex");
    });
}

}  // namespace

extern "C" {

inlay_status inlay_gesv_mixed(inlay_runtime* runtime, inlay_matrix a, inlay_matrix b,
                              inlay_precision updates, inlay_mixed_result* result) {
    return run_mixed(a, b, updates, result, [&](const auto&... arguments) {
        return gesv_mixed(runtime_of(runtime), arguments...);
    });
}

inlay_status inlay_posv_mixed(inlay_runtime* runtime, inlay_triangle triangle, inlay_matrix a,
                              inlay_matrix b, inlay_precision updates, inlay_mixed_result* result) {
    return run_mixed(a, b, updates, result, [&](const auto&... arguments) {
        return posv_mixed(runtime_of(runtime), option_of(triangle), arguments...);
    });
}

}  // extern "C"

}  // namespace inlay::c_api
