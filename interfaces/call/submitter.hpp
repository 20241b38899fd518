#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

#include "inlay/types.hpp"

namespace inlay::detail {

/// Runs the calls' turns one at a time, in order, off the caller's thread. Submitting a graph waits
/// for room in its workspace, and an asynchronous call must not.
class Submitter {
public:
    Submitter() : thread_([this] { serve(); }) {}
    Submitter(const Submitter&) = delete;
    Submitter& operator=(const Submitter&) = delete;
    ~Submitter();

    /// That of the turn that is queued next.
    [[nodiscard]] Index next_ticket();
    /// Whether all turns have ended.
    [[nodiscard]] bool is_idle();
    /// The turn must not throw.
    void enqueue(std::function<void()> turn);
    /// Runs the turn here if it is next and has not begun, which saves a thread's waking.
    void wait_for(Index ticket);

private:
    void serve();
    void run_next(std::unique_lock<std::mutex>& lock);

    std::mutex mutex_;
    std::condition_variable changed_;
    std::deque<std::function<void()>> turns_;
    Index issued_ = 0;
    Index finished_ = 0;
    bool busy_ = false;
    bool closing_ = false;
    std::thread thread_;
};

}  // namespace inlay::detail
