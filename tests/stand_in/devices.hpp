#pragma once
// What the stand-in's parts share.

#include <initializer_list>

#include "tests/stand_in/ledger.hpp"
#include "tests/stand_in/stand_in.hpp"

namespace inlay::test::stand_in {

constexpr int most_gpus = 12;
constexpr std::size_t gpu_memory = std::size_t{8} << 30;
/// Of the streams' delays. With 0 there are none, so a body can throw as it is launched.
inline const int seed = number_in_environment("INLAY_TEST_SEED", 1);

Machine machine();
void note(const std::function<void(Record&)>& change);
/// Opens one on the current GPU, as most of CUDA's calls do.
cudaError_t needs_context();

/// Runs `work` with the memory of these GPUs open to the thread, and managed memory too.
void with_memory_of(std::initializer_list<int> gpus, const std::function<void()>& work);

int gpu_of(cudaStream_t stream);
void enqueue(cudaStream_t stream, std::function<void()> work);
/// Returns when all that has been queued on it has run.
void synchronize(int gpu);

}  // namespace inlay::test::stand_in
