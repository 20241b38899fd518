// Each listed routine's call and laswp's, for the four types. gemm.cpp has GEMM's.

#include "interfaces/routines/list.hpp"

#include "interfaces/call/by_name.hpp"

namespace inlay {

#define INSTANTIATE_FOR(T, name, Description)                    \
    template decltype(routines::start<routines::Description<T>>) \
        routines::start<routines::Description<T>>;               \
    template decltype(async::name<T>) async::name<T>;
#define INSTANTIATE(name, Description)                      \
    INLAY_NAME_DESCRIPTION(name, Description<T>)            \
    INSTANTIATE_FOR(float, name, Description)               \
    INSTANTIATE_FOR(double, name, Description)              \
    INSTANTIATE_FOR(std::complex<float>, name, Description) \
    INSTANTIATE_FOR(std::complex<double>, name, Description)
INLAY_ROUTINES_OF_ONE_TYPE(INSTANTIATE)
INSTANTIATE(laswp, Laswp)
#undef INSTANTIATE
#undef INSTANTIATE_FOR

}  // namespace inlay
