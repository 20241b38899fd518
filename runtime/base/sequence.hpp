#pragma once

#include <atomic>
#include <cfenv>
#include <functional>
#include <mutex>
#include <optional>
#include <vector>

#include "inlay/types.hpp"
#include "runtime/base/clock.hpp"

namespace inlay {

/// The operations of one graph that are under way. Its tasks, messages and temporaries report here
/// from any thread; the thread that submits waits here.
class Sequence {
public:
    struct Counts {
        Index operations = 0;
        Index temporary_bytes = 0;
        Index temporaries = 0;
    };
    using Condition = std::function<bool(const Counts&)>;

    int rounding = FE_TONEAREST;  ///< Of its tasks. It is set before the first.

    void add(Counts change);
    /// The condition is tested after every change, by the thread that made it, so that the waiter
    /// is woken once rather than for each task.
    void wait_until(const Condition& condition);
    void drain() {
        wait_until([](const Counts& live) { return live.operations == 0; });
    }
    /// Returns once drained, or after this long, and does not sleep.
    void poll_for(double seconds) const;
    [[nodiscard]] Counts counts() const;

    /// Keeps the first failure. Later tasks are skipped, while messages still flow so that no
    /// rank is left waiting.
    void record_failure(const Error& error);
    [[nodiscard]] bool failed() const { return failed_; }
    [[nodiscard]] std::optional<Error> failure() const;
    void throw_if_failed() const;

    void add_flops(double flops) { flops_done_.fetch_add(flops, std::memory_order_relaxed); }
    [[nodiscard]] double flops_done() const { return flops_done_; }

private:
    mutable Mutex mutex_;
    ConditionVariable satisfied_;
    std::vector<const Condition*> awaited_;
    Counts counts_;
    std::optional<Error> failure_;
    std::atomic<bool> failed_ = false;
    std::atomic<double> flops_done_ = 0;
};

}  // namespace inlay
