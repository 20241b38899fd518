// Each listed routine's call and public function, for the four types. gemm.cpp has GEMM's.

#include "interfaces/routines/list.hpp"

#include "interfaces/call/start.hpp"

namespace inlay {

// NOLINTBEGIN(bugprone-macro-parentheses)
#define INSTANTIATE_FOR(T, name, Description)                    \
    template decltype(routines::start<routines::Description<T>>) \
        routines::start<routines::Description<T>>;               \
    template decltype(async::name<T>) async::name<T>;
// NOLINTEND(bugprone-macro-parentheses)
#define INSTANTIATE(...)                              \
    INSTANTIATE_FOR(float, __VA_ARGS__)               \
    INSTANTIATE_FOR(double, __VA_ARGS__)              \
    INSTANTIATE_FOR(std::complex<float>, __VA_ARGS__) \
    INSTANTIATE_FOR(std::complex<double>, __VA_ARGS__)
INLAY_SCALAPACK_ROUTINES(INSTANTIATE)
INLAY_OTHER_ROUTINES(INSTANTIATE)
#undef INSTANTIATE
#undef INSTANTIATE_FOR

}  // namespace inlay
