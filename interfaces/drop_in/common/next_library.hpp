#pragma once

#include <atomic>

#include "runtime/base/gate.hpp"

namespace inlay::drop_in {

/// Passed while the dynamic linker is at work for the drop-in. A child that was forked then would
/// find the linker's lists half changed, or locked.
inline constinit Gate linker_gate;

/// Whether the application's BLAS has 64-bit integers under the usual names.
bool has_wide_integers();

/// The definition that the application would have called without the drop-in. `caller` is an
/// address in the library that calls, for a symbol that several privately loaded ones may have.
void* find_next(const char* symbol, const void* caller = nullptr);
/// The same among the libraries that are loaded, or null.
void* find_loaded(const char* symbol, const void* caller = nullptr);
/// In this library or in those that it needs, if it is loaded.
void* find_in_loaded(const char* library, const char* symbol);

/// Such a function, looked up at its first call.
template <class Function>
class Next {
public:
    constexpr explicit Next(const char* symbol) : symbol_(symbol) {}

    /// Null until `get` has been called.
    [[nodiscard]] Function* known() const { return found_.load(std::memory_order_acquire); }
    Function* get() {
        if (known() == nullptr) found_ = reinterpret_cast<Function*>(find_next(symbol_));
        return known();
    }

private:
    const char* symbol_;
    std::atomic<Function*> found_ = nullptr;
};

}  // namespace inlay::drop_in
