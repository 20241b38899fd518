#pragma once

#include <string>

#include "runtime/starpu/engine.hpp"

namespace inlay::bench {

/// The libraries, rank 0's host and GPUs, and what each rank would use. Collective.
std::string describe_system(Engine& engine);

}  // namespace inlay::bench
