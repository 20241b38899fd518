#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "perfmodels/model.hpp"

namespace inlay {

class Engine;

/// Whose kernels multiply the bytes: cuBLAS's, or Inlay's own for compute capability 9.0.
enum class EmulationPath { portable, hopper };

/// What a graph's emulated products share: the memory that they may take, and a count of their
/// work.
class Emulation : public std::enable_shared_from_this<Emulation> {
public:
    /// Null, after one notice, if the rank has no GPU. It leaves `spoken_for`
    /// bytes of each GPU to the graph's own tiles, so that no task ever waits for what it has
    /// taken.
    static std::shared_ptr<Emulation> on(Engine& engine, double spoken_for);

    Emulation(Engine& engine, double room);

    /// Those that the models may choose from.
    [[nodiscard]] const std::vector<EmulationPath>& paths() const { return paths_; }
    /// How many times as fast the GPU multiplies bytes as FP64 numbers.
    [[nodiscard]] double bytes_over_fp64(EmulationPath path) const;

    /// Bytes on each GPU.
    [[nodiscard]] double room() const { return room_; }
    /// From the pool of the GPU with this ordinal. Null if that would exceed the room.
    std::shared_ptr<void> borrow(int device, std::size_t bytes);
    /// By the GPU's model.
    [[nodiscard]] double seconds(const char* codelet, const Cost& cost) const;

    void note_flops(double flops);
    [[nodiscard]] double flops() const { return flops_; }

private:
    static constexpr std::size_t most_gpus = 64;

    Engine& engine_;
    double room_;
    std::vector<EmulationPath> paths_{EmulationPath::portable};
    std::array<std::atomic<std::size_t>, most_gpus> borrowed_{};
    std::atomic<double> flops_ = 0;
};

}  // namespace inlay
