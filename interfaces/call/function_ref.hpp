#pragma once

namespace inlay::detail {

template <class Signature>
class FunctionRef;

/// C++26's std::function_ref, for a parameter that is only called. Each routine passes several for
/// each type, and a std::function costs the compiler a dozen functions more.
template <class Result, class... Parameters>
class FunctionRef<Result(Parameters...)> {
public:
    template <class Callable>
    FunctionRef(const Callable& callable)  // NOLINT(google-explicit-constructor)
        : callable_(&callable), invoke_([](const void* erased, Parameters... parameters) -> Result {
              return (*static_cast<const Callable*>(erased))(parameters...);
          }) {}

    Result operator()(Parameters... parameters) const { return invoke_(callable_, parameters...); }

private:
    const void* callable_;
    Result (*invoke_)(const void*, Parameters...);
};

}  // namespace inlay::detail
