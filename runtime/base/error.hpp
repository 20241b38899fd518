#pragma once

#include <fmt/format.h>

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

/// The exception that is being handled, whatever its type.
inline Error current_error() {
    try {
        throw;
    } catch (const Error& error) {
        return error;
    } catch (const std::bad_alloc&) {
        return {Fault::out_of_memory, "out of host memory"};
    } catch (const std::exception& error) {
        return {Fault::task, error.what()};
    } catch (...) {
        return {Fault::task, "a callback threw"};
    }
}

}  // namespace inlay
