#pragma once

#include <optional>
#include <string>

#include "perfmodels/model.hpp"

namespace inlay::host_blas {

/// The library and the kernel that it picked.
std::string description();

/// The value of OPENBLAS_CORETYPE that this processor needs, if OpenBLAS picked a generic kernel.
std::optional<std::string> better_kernel();

/// The count is process-wide. It is 1 for a library that Inlay cannot control.
int threads();
void set_threads(int count);

/// Times a small DGEMM on the calling thread; a few milliseconds.
DeviceRates measure_core();

}  // namespace inlay::host_blas
