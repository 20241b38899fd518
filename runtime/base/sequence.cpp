#include "runtime/base/sequence.hpp"

#include <algorithm>
#include <thread>

namespace inlay {

void Sequence::add(Counts change) {
    std::unique_lock lock(mutex_);
    counts_.operations += change.operations;
    counts_.temporary_bytes += change.temporary_bytes;
    counts_.temporaries += change.temporaries;
    const auto holds = [&](const Condition* condition) { return (*condition)(counts_); };
    if (std::none_of(awaited_.begin(), awaited_.end(), holds)) return;
    lock.unlock();
    satisfied_.notify_all();
}

void Sequence::wait_until(const Condition& condition) {
    std::unique_lock lock(mutex_);
    awaited_.push_back(&condition);
    satisfied_.wait(lock, [&] { return condition(counts_); });
    awaited_.erase(std::find(awaited_.begin(), awaited_.end(), &condition));
}

void Sequence::poll_for(double seconds) const {
    const double end = now() + seconds;
    while (counts().operations > 0 && now() < end) std::this_thread::yield();
}

Sequence::Counts Sequence::counts() const {
    const std::scoped_lock lock(mutex_);
    return counts_;
}

void Sequence::record_failure(const Error& error) {
    const std::scoped_lock lock(mutex_);
    if (!failure_) failure_ = error;
    failed_ = true;
}

std::optional<Error> Sequence::failure() const {
    const std::scoped_lock lock(mutex_);
    return failure_;
}

void Sequence::throw_if_failed() const {
    if (const std::optional<Error> error = failure()) throw Error(*error);
}

}  // namespace inlay
