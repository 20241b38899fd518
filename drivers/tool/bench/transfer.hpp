#pragma once

#include <string>

#include "runtime/starpu/engine.hpp"

namespace inlay::bench {

/// Prints the bandwidth between each NUMA node and each GPU; with no GPU, that of host copies.
void bench_transfer(Engine& engine, std::size_t bytes, int rounds, const std::string& json_file);

}  // namespace inlay::bench
