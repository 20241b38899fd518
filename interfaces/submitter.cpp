#include "interfaces/submitter.hpp"

namespace inlay::detail {

Submitter::~Submitter() {
    {
        const std::scoped_lock lock(mutex_);
        closing_ = true;
    }
    changed_.notify_all();
    thread_.join();
}

Index Submitter::enqueue(std::function<void()> job) {
    const std::scoped_lock lock(mutex_);
    jobs_.push_back(std::move(job));
    changed_.notify_all();
    return issued_++;
}

void Submitter::linger(std::shared_ptr<void> held) {
const std::scoped_lock lock(mutex_);
lingering_ = std::move(held);
}

void Submitter::wait_for(Index ticket) {
    std::unique_lock lock(mutex_);
    if (finished_ == ticket && !busy_) run_next(lock);
    changed_.wait(lock, [&] { return finished_ > ticket; });
}

void Submitter::serve() {
    std::unique_lock lock(mutex_);
    for (;;) {
        const auto needed = [&] { return closing_ || (!busy_ && !jobs_.empty()); };
const Index seen = issued_;
if (lingering_ && !changed_.wait_for(lock, std::chrono::milliseconds(1), needed)) {
if (issued_ == seen) lingering_.reset();
continue;
}
changed_.wait(lock, [&] { return lingering_ || needed(); });
if (!needed()) continue;
if (closing_) return;
        run_next(lock);
    }
}

void Submitter::run_next(std::unique_lock<std::mutex>& lock) {
    std::function<void()> job = std::move(jobs_.front());
    jobs_.pop_front();
    busy_ = true;
    lock.unlock();
    job();
    job = nullptr;
    lock.lock();
    busy_ = false;
    ++finished_;
    changed_.notify_all();
}

}  // namespace inlay::detail
