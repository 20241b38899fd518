#pragma once

#include <atomic>
#include <memory>

#include "perfmodels/model.hpp"

namespace inlay {

class Engine;

/// What a graph's emulated products share: the memory that they may take, and a count of their
/// work.
class Emulation : public std::enable_shared_from_this<Emulation> {
public:
    /// Null, after one notice, unless all of the rank's GPUs can emulate. It leaves `spoken_for`
    /// bytes of each GPU to the graph's own tiles, so that no task ever waits for what it has
    /// taken.
    static std::shared_ptr<Emulation> on(Engine& engine, double spoken_for);
    static bool is_possible(const Engine& engine);

    Emulation(Engine& engine, double room) : engine_(engine), room_(room) {}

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
    std::array<std::atomic<std::size_t>, most_gpus> borrowed_{};
    std::atomic<double> flops_ = 0;
};

}  // namespace inlay
