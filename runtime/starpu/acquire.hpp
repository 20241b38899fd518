#pragma once

#include "runtime/starpu/executor.hpp"

namespace inlay {

/// A message or a host access: it keeps its buffer alive, and is in the sequence until destroyed.
class Pending {
public:
    Pending(Operand operand, std::shared_ptr<Sequence> sequence)
        : operand_(std::move(operand)), sequence_(std::move(sequence)) {
        sequence_->add({.operations = 1});
    }
    Pending(const Pending&) = delete;
    Pending& operator=(const Pending&) = delete;
    virtual ~Pending() {
        operand_.buffer.reset();
        sequence_->add({.operations = -1});
    }

    static void finish(void* self) { delete static_cast<Pending*>(self); }

    [[nodiscard]] const Operand& operand() const { return operand_; }
    [[nodiscard]] Sequence& sequence() const { return *sequence_; }

private:
    Operand operand_;
    std::shared_ptr<Sequence> sequence_;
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
