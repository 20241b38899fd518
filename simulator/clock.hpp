#pragma once

#include <deque>
#include <exception>
#include <functional>
#include <map>
#include <semaphore>

#include "inlay/types.hpp"

namespace inlay::simulator {

/// Simulated time, and the ranks that wait for it. A rank's program takes no time, and has a thread
/// only so that it can wait. One thread runs at once, so nothing needs a lock and a run repeats.
class Clock {
public:
    using Event = std::pair<double, Index>;  ///< Its time, and its turn among those of that time.
    using Step = std::function<void()>;

    explicit Clock(int ranks) : ranks_(ranks) {}

    [[nodiscard]] double now() const { return now_; }
    Event after(double seconds, Step step);
    void cancel(Event event) { events_.erase(event); }

    /// What a rank does once it has been stirred, before time moves on.
    struct Watcher {
        Step settle;
        Step when_stalled;  ///< It throws if the rank is to blame.
    };
    void watch(int rank, Watcher watcher) { ranks_[rank].watcher = std::move(watcher); }
    /// Something has happened on this rank.
    void stir(int rank);

    /// Runs each rank's program to its end. Throws what the first to fail threw.
    void run(const std::function<void(int rank)>& program);
    /// For a rank's program. The condition is tested whenever the rank has been stirred.
    void wait_until(int rank, const std::function<bool()>& holds);

private:
    struct Rank {
        Watcher watcher;
        const std::function<bool()>* awaited = nullptr;
        bool stirred = false;
        std::binary_semaphore turn{0};
    };
    static constexpr int nobody = -1;

    /// Runs events until a rank can go on. After a failure any can, to unwind.
    int next_rank();
    int advance();

    double now_ = 0;
    Index scheduled_ = 0;
    std::map<Event, Step> events_;
    std::deque<Rank> ranks_;
    std::deque<int> stirred_;
    std::exception_ptr failure_;
};

}  // namespace inlay::simulator
