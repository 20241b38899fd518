#include "interfaces/call/submitter.hpp"

namespace inlay::detail {

Submitter::~Submitter() {
    {
        const std::scoped_lock lock(mutex_);
        closing_ = true;
    }
    changed_.notify_all();
    thread_.join();
}

Index Submitter::next_ticket() {
    const std::scoped_lock lock(mutex_);
    return issued_;
}

bool Submitter::is_idle() {
    const std::scoped_lock lock(mutex_);
    return finished_ == issued_;
}

void Submitter::enqueue(std::function<void()> turn) {
    const std::scoped_lock lock(mutex_);
    turns_.push_back(std::move(turn));
    ++issued_;
    changed_.notify_all();
}

void Submitter::wait_for(Index ticket) {
    std::unique_lock lock(mutex_);
    if (finished_ == ticket && !busy_ && !turns_.empty()) run_next(lock);
    changed_.wait(lock, [&] { return finished_ > ticket; });
}

void Submitter::serve() {
    std::unique_lock lock(mutex_);
    for (;;) {
        changed_.wait(lock, [&] { return closing_ || (!busy_ && !turns_.empty()); });
        if (closing_) return;
        run_next(lock);
    }
}

void Submitter::run_next(std::unique_lock<std::mutex>& lock) {
    std::function<void()> turn = std::move(turns_.front());
    turns_.pop_front();
    busy_ = true;
    lock.unlock();
    turn();
    turn = nullptr;
    lock.lock();
    busy_ = false;
    ++finished_;
    changed_.notify_all();
}

}  // namespace inlay::detail
