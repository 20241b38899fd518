#pragma once

#include "runtime/starpu/task.hpp"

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

}  // namespace inlay
