// Each listed routine's call, for the four types. gemm.cpp has GEMM's.

#include "interfaces/routines/list.hpp"

#include "interfaces/call/start.hpp"
#include "runtime/base/float_mode.hpp"

namespace inlay {
namespace detail {

template <RoutineName Name, class T>
struct Listed;

// A program instantiates the public function itself, and then needs this, even if it is inlined
// here.
template <RoutineName Name, class Result, class T, class... Parameters>
[[gnu::used]] Future<Result> start_listed(const Runtime& runtime, Matrices<T> matrices,
                                          Parameters... parameters) {
    using Routine = Listed<Name, T>::Routine;
    const RoundingScope no_traps(std::fegetround());  // a double may become a float
    routines::Views<Routine> views;
    require(matrices.size() == views.size(), "{} takes {} matrices", Routine::name, views.size());
    std::ranges::transform(matrices, views.begin(), &ConstMatrix<T>::untyped);
    return routines::start(runtime, routines::described<Routine>(parameters...), views);
}

}  // namespace detail

#define INSTANTIATE_FOR(T, name, Description)                    \
    template decltype(routines::start<routines::Description<T>>) \
        routines::start<routines::Description<T>>;               \
    template decltype(async::name<T>) async::name<T>;
#define INSTANTIATE(name, Description)                      \
    template <class T>                                      \
    struct detail::Listed<#name, T> {                       \
        using Routine = routines::Description<T>;           \
    };                                                      \
    INSTANTIATE_FOR(float, name, Description)               \
    INSTANTIATE_FOR(double, name, Description)              \
    INSTANTIATE_FOR(std::complex<float>, name, Description) \
    INSTANTIATE_FOR(std::complex<double>, name, Description)
INLAY_SCALAPACK_ROUTINES(INSTANTIATE)
INLAY_OTHER_ROUTINES(INSTANTIATE)
#undef INSTANTIATE
#undef INSTANTIATE_FOR

}  // namespace inlay
