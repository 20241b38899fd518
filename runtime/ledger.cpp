#include "runtime/ledger.hpp"

namespace inlay {

void Ledger::add(Counts change) {
    std::unique_lock lock(mutex_);
    counts_.operations += change.operations;
    counts_.temporary_bytes += change.temporary_bytes;
    if (awaited_ == nullptr || !(*awaited_)(counts_)) return;
    lock.unlock();
    satisfied_.notify_all();
}

void Ledger::wait_until(const Condition& condition) {
    std::unique_lock lock(mutex_);
    awaited_ = &condition;
    satisfied_.wait(lock, [&] { return condition(counts_); });
    awaited_ = nullptr;
}

Ledger::Counts Ledger::counts() const {
    const std::scoped_lock lock(mutex_);
    return counts_;
}

void Ledger::record_failure(const Error& error) {
    const std::scoped_lock lock(mutex_);
    if (!failure_) failure_ = error;
    failed_ = true;
}

void Ledger::throw_if_failed() const {
    const std::scoped_lock lock(mutex_);
    if (failure_) throw Error(*failure_);
}

}  // namespace inlay
