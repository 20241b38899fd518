#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

#include "interfaces/memory/address_range.hpp"

namespace inlay::detail {

/// A call's submission of its tasks.
struct Turn {
    std::function<void()> submit;  ///< It must not throw.
    /// All the memory that it uses, or brings up to date for later calls.
    std::vector<AddressRange> memory{};
    bool collective = false;
    double workspace = 0;      ///< In bytes.
    bool may_overtake = true;  ///< There is room for its workspace beside the earlier turns'.
};

/// Runs the calls' turns off the caller's thread, because submitting a graph may wait, and an
/// asynchronous call must not. They begin one at a time, in order. But while those that have begun
/// all wait for values, a later one goes ahead if it is *unrelated* to all before it: it shares no
/// memory with them, and they are not both collective, since ranks must send in one order.
class Submitter {
public:
    Submitter() { threads_.emplace_back(&Submitter::serve, this); }
    Submitter(const Submitter&) = delete;
    Submitter& operator=(const Submitter&) = delete;
    ~Submitter();

    /// That of the turn that is queued next.
    [[nodiscard]] Index next_ticket();
    /// Of the turns that have not ended.
    [[nodiscard]] double workspace();
    /// False only if none of them uses this memory.
    [[nodiscard]] bool may_use(const AddressRange& addresses);

    void enqueue(Turn turn);
    /// Runs the turn here if it may begin, which saves a thread's waking.
    void wait_for(Index ticket);
    /// For that turn and all before it.
    void wait_through(Index ticket);
    /// For a turn that has begun: others may begin until `wait` returns.
    void stand_aside(const std::function<void()>& wait);

private:
    struct Queued {
        Turn turn;
        bool begun = false;
    };
    using Queue = std::map<Index, Queued>;

    void wake_threads();
    void serve();
    /// The end if none may begin now.
    Queue::iterator next_to_begin();
    void run(Queue::iterator next, std::unique_lock<std::mutex>& lock);

    std::mutex mutex_;
    std::condition_variable changed_;
    Queue turns_;  // by ticket, until they end
    Index issued_ = 0;
    double workspace_ = 0;
    int submitting_ = 0;
    int standing_aside_ = 0;
    std::size_t busy_threads_ = 0;
    bool closing_ = false;
    std::vector<std::thread> threads_;
};

}  // namespace inlay::detail
