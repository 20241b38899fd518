#pragma once

#include "drivers/common/process.hpp"

namespace inlay::driver {

constexpr const char* run_summary = "Run a program with the LAPACK drop-in preloaded";

/// `inlay run`. This process becomes the program, so it returns only a status of its own failure.
int run_with_drop_in(Arguments arguments);

}  // namespace inlay::driver
