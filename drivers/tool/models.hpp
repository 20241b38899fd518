#pragma once

#include <string>

#include "runtime/starpu/engine.hpp"

namespace inlay::bench {

/// Runs every codelet on seeded shapes on each kind of worker, and times the bus. Prints its
/// progress, with the error on shapes that the model had not seen.
void calibrate(Engine& engine);

/// Prints each model's samples, rate and error.
void list_models(const Engine& engine, const std::string& json_file);

}  // namespace inlay::bench
