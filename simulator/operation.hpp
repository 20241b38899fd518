#pragma once

#include "runtime/starpu/executor.hpp"
#include "simulator/memories.hpp"

namespace inlay::simulator {

/// A task, a message or an access. It waits for the earlier ones that use its buffers in a
/// conflicting way.
struct Operation {
    virtual ~Operation() = default;

    /// Notes an operand. One of no size only orders operations, and is not claimed.
    void use(const std::shared_ptr<Buffer>& buffer, Mode mode);
    void follow(Operation* earlier);
    /// It begins, now or later. Its number must be higher than all before.
    void enter(Index its_number);
    /// Lets those begin that waited only for this.
    void leave();

    Clock::Step begin;
    Claim claim;
    std::vector<Operation*> followers;
    Index number = 0;

private:
    std::vector<std::pair<std::shared_ptr<Buffer>, Mode>> buffers_;  // each once
    int unmet_ = 0;
};

}  // namespace inlay::simulator
