#pragma once

#include "runtime/starpu/task.hpp"

namespace inlay {

/// An access to a buffer that is no task, in turn with the tasks on it.
struct Acquire {
    /// In place of a GPU's number: it only takes its turn. Nothing moves, and all copies stay
    /// valid.
    static constexpr int nowhere = -2;

    Operand operand;
    int gpu = no_gpu;  ///< In whose memory it wants the buffer.
    /// Gets the operand's window there. It runs on one of the runtime's threads.
    std::function<void(const RawBlock&)> body{};
    std::function<void()> after_release{};
};

/// The access is part of the sequence, which gets what its body throws.
void submit(Acquire access, std::shared_ptr<Sequence> sequence);

/// An access lasts while this does.
using Hold = std::shared_ptr<void>;
/// As `submit`, for a body that may keep the buffer beyond its own end.
void hold(Operand operand, int gpu, std::shared_ptr<Sequence> sequence,
          std::function<void(const RawBlock&, Hold)> body);

/// Of every graph.
void await_all_tasks();

}  // namespace inlay
