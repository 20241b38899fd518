#pragma once
// StarPU guards a tile with a spin lock of its own making, which ThreadSanitizer cannot see. These
// annotations stand for all such locks, in the code that StarPU runs in turn on a tile.

#ifdef INLAY_THREAD_SANITIZER
#include <sanitizer/tsan_interface.h>
#endif

namespace inlay::test::stand_in {

inline char handle_lock = 0;

auto under_handle_lock(const auto& work) {
#ifdef INLAY_THREAD_SANITIZER
    struct Held {
        Held() { __tsan_acquire(&handle_lock); }
        ~Held() { __tsan_release(&handle_lock); }
    } const held;
#endif
    return work();
}

}  // namespace inlay::test::stand_in
