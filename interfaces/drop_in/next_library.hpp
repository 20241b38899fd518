#pragma once

#include <atomic>

namespace inlay::drop_in {

/// The definition that the host would have called without the drop-in.
void* find_next(const char* symbol);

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
