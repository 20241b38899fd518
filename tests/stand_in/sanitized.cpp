#include <cstdlib>

namespace {

/// A sanitizer starts a program to name the frames of its reports, which cannot load this library.
[[gnu::constructor]] void keep_from_child_programs() {
    unsetenv("LD_PRELOAD");
}

}  // namespace
