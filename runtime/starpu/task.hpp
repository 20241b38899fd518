#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "perfmodels/model.hpp"
#include "runtime/base/sequence.hpp"
#include "runtime/gpu/gpu.hpp"
#include "runtime/machine/team.hpp"
#include "runtime/starpu/buffer.hpp"

namespace inlay {

struct Priority {
    int level = 0;        ///< Higher runs first; at most 2^30 in magnitude.
    bool urgent = false;  ///< On a GPU, it also overtakes tasks that have already started.
    int cores = 1;        ///< How many may share the task, if its codelet is `divisible`.
};

struct Operand {
    std::shared_ptr<Buffer> buffer;
    Window window;
    Mode mode = Mode::read;
};

/// The GPU that the main one of a task's operands was dealt to.
std::optional<int> home_gpu_of(std::span<const Operand> operands);

/// An operand's window in a worker's memory, before it is given its type.
using RawBlock = Block<std::byte>;
RawBlock locate(const Operand& operand, const RawBlock& all);
RawBlock locate(const Operand& operand, const void* starpu_interface);
/// Of a buffer's copy in one memory.
void* address_of(const void* starpu_interface);

/// Where a task that has both bodies may run.
struct Placement {
    bool cores = true;
    bool gpus = true;
    std::optional<int> only_gpu{};

    static Placement on_cores() { return {.gpus = false}; }
    static Placement on_gpus() { return {.cores = false}; }
    /// With `no_gpu`, anywhere.
    static Placement on_gpu(int gpu) {
        return gpu == no_gpu ? Placement{} : Placement{false, true, gpu};
    }
};

/// One call of a codelet, with its types erased.
struct Task {
    static constexpr std::size_t most_operands = 8;

    const char* name = "";
    detail::Body body;
    bool has_gpu_body = false;
    std::vector<Operand> operands;
    Cost cost;
    Priority priority;
    Placement placement{};
    std::shared_ptr<Sequence> sequence;
    bool users_code = false;
    std::shared_ptr<Team> team;  ///< Of a collective task.
    bool in_crew = false;        ///< Its cost is then one member's share.
};

}  // namespace inlay
