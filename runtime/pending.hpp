#pragma once

#include "runtime/task.hpp"

namespace inlay {

/// A message or a host access: it keeps its buffer alive, and is in the ledger until destroyed.
class Pending {
public:
    Pending(Operand operand, std::shared_ptr<Ledger> ledger)
        : operand_(std::move(operand)), ledger_(std::move(ledger)) {
        ledger_->add({.operations = 1});
    }
    Pending(const Pending&) = delete;
    Pending& operator=(const Pending&) = delete;
    virtual ~Pending() {
        operand_.buffer.reset();
        ledger_->add({.operations = -1});
    }

    static void finish(void* self) { delete static_cast<Pending*>(self); }

    [[nodiscard]] const Operand& operand() const { return operand_; }
    [[nodiscard]] Ledger& ledger() const { return *ledger_; }

private:
    Operand operand_;
    std::shared_ptr<Ledger> ledger_;
};

}  // namespace inlay
