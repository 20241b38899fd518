#pragma once

#include <string>

#include "runtime/starpu/engine.hpp"

namespace inlay::bench {

/// The libraries, rank 0's node and GPUs, and what each rank would use. Collective.
std::string describe_system(Engine& engine);
/// Writes this rank's workers as a machine for the simulator, and stores the models that it names.
void write_machine_file(const Engine& engine, const std::string& path);
/// Measures the ranks, and writes what `inlay accept` should expect of nodes like rank 0's. It
/// replaces no file. Collective.
void write_expectations(Engine& engine, const std::string& path);

}  // namespace inlay::bench
