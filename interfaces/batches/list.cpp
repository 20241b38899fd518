// Each listed routine's call on a batch, and what the functions of inlay/batched.hpp call.

#include "interfaces/batches/list.hpp"

namespace inlay::routines {
#define INSTANTIATE(name, Description) INLAY_BATCH_CALLS(, Description)
INLAY_BATCHED_ROUTINES(INSTANTIATE)
#undef INSTANTIATE
}  // namespace inlay::routines

namespace inlay::detail {
namespace {

template <class Name, class T>
struct BatchNamed;
template <class Name, class T>
using BatchRoutine = BatchNamed<Name, T>::Routine;

template <class Name, class T, std::size_t... I>
constexpr auto entry_point(std::index_sequence<I...> /*parameters*/) {
    using Routine = BatchRoutine<Name, T>;
    return &start_named_batch<
        Name, T, std::decay_t<decltype(Routine{}.*std::get<I>(Routine::parameters).member)>...>;
}

template <class Name, class... Types>
constexpr std::tuple entry_points{
    entry_point<Name, Types>(routines::ParameterIndices<BatchRoutine<Name, Types>>())...};

}  // namespace

template <class Name, class T, class... Parameters>
Future<BatchStatus> start_named_batch(const Runtime& runtime,
                                      std::initializer_list<BatchView> batches,
                                      std::span<Index> info, Parameters... parameters) {
    using Routine = BatchNamed<Name, T>::Routine;
    routines::Batches<Routine> all;
    require(batches.size() == all.size(), "{} takes {} batches", Routine::name, all.size());
    std::ranges::copy(batches, all.begin());
    return routines::start_batch(runtime, routines::described<Routine>(parameters...), all, info);
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define INSTANTIATE(name, Description)                                                      \
    namespace {                                                                             \
    template <class T>                                                                      \
    struct BatchNamed<Tag<#name>, T> {                                                      \
        using Routine = routines::Description<T>;                                           \
    };                                                                                      \
    [[gnu::used]] constexpr auto kept_##name =                                              \
        entry_points<Tag<#name>, float, double, std::complex<float>, std::complex<double>>; \
    }
// NOLINTEND(bugprone-macro-parentheses)
INLAY_BATCHED_ROUTINES(INSTANTIATE)
#undef INSTANTIATE

template <class In, class Out>
Future<> gemm_batched(const Runtime& runtime, Compute<Out> alpha, const BatchView& a,
                      const BatchView& b, Compute<Out> beta, const BatchView& c, Math math) {
    return without_status(
        routines::start_batch(runtime, routines::Gemm<In, Out>{alpha, beta, math}, {a, b, c}));
}

#define INSTANTIATE(In, Out) template decltype(gemm_batched<In, Out>) gemm_batched<In, Out>;
INLAY_FOR_EACH_PRODUCT(INSTANTIATE)
#undef INSTANTIATE

}  // namespace inlay::detail
