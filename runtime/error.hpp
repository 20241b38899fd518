#pragma once

#include <fmt/core.h>

#include <utility>

#include "inlay/types.hpp"

namespace inlay {

template <class... Args>
[[noreturn]] void fail(Fault fault, fmt::format_string<Args...> message, Args&&... args) {
    throw Error(fault, fmt::format(message, std::forward<Args>(args)...));
}

template <class... Args>
void require(bool holds, fmt::format_string<Args...> message, Args&&... args) {
    if (!holds) fail(Fault::invalid_argument, message, std::forward<Args>(args)...);
}

}  // namespace inlay
