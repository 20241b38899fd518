#pragma once
// From a function of inlay/blas_and_lapack.hpp to the description that it names.

#include "interfaces/call/start.hpp"
#include "runtime/base/float_mode.hpp"

/// Says which description a name stands for. Its file then instantiates `async::name`.
#define INLAY_NAME_DESCRIPTION(name, ...)         \
    template <class T>                            \
    struct detail::Named<detail::Tag<#name>, T> { \
        using Routine = routines::__VA_ARGS__;    \
    };

namespace inlay::detail {

template <class Name, class T>
struct Named;

template <class Name, class Result, class T, class... Parameters>
Future<Result> start_named(const Runtime& runtime, Matrices<T> matrices, Parameters... parameters) {
    // A program instantiates the public function itself, and then needs this one, even if it is
    // inlined here. The attribute is lost on a function that has been declared without it.
    [[gnu::used]] static constexpr auto kept = &start_named<Name, Result, T, Parameters...>;
    using Routine = Named<Name, T>::Routine;
    const RoundingScope no_traps(std::fegetround());  // a double may become a float
    routines::Views<Routine> views;
    require(matrices.size() == views.size(), "{} takes {} matrices", Routine::name, views.size());
    std::ranges::transform(matrices, views.begin(), &ConstMatrix<T>::untyped);
    return routines::start(runtime, routines::described<Routine>(parameters...), views);
}

}  // namespace inlay::detail
