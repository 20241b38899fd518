#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <thread>

#include "drivers/common/machine.hpp"
#include "drivers/health/watchdog.hpp"
#include "runtime/base/sequence.hpp"

namespace inlay::hpl {

/// A thread beside the runs. It reports a long solve's progress. On a signal to stop, or when the
/// job stalls, it has the results kept, and ends the process without waiting for the tasks.
class Monitor {
public:
    /// Called on rank 0, and on a rank that speaks in its place when it is stalled or lost.
    using KeepResults = std::function<void(const health::Interruption&)>;
    /// Called several times a second, with the share of the present solve that is done.
    using Tick = std::function<void(double)>;

    /// With no `stall_timeout`, it chooses one. Collective over `job`, as is the destructor.
    Monitor(const Engine& engine, const Communicator& job, const driver::Machine& machine,
            std::optional<double> stall_timeout, KeepResults keep_results, Tick tick);
    Monitor(const Monitor&) = delete;
    Monitor& operator=(const Monitor&) = delete;
    ~Monitor();

    /// What comes next may go this long without finishing a task. It lengthens a chosen timeout.
    void expect_pauses_of(double seconds);

    /// This rank's share of the flops stands for the whole solve's. Without `all_flops`, it prints
    /// nothing.
    void follow(std::shared_ptr<const Sequence> sequence, double own_flops, double all_flops);
    void stop_following() { follow(nullptr, 0, 0); }
    /// For work that is no task.
    void note_move() { ++other_moves_; }

private:
    void watch(const std::stop_token& stop);
    Index count_moves();
    double share_done();
    void report_progress(double done);
    [[noreturn]] void end_stalled(const health::Watchdog::Alarm& raised);
    [[noreturn]] void end_interrupted(int signal);
    void keep_results(const health::Interruption& interruption);

    const Engine& engine_;
    int rank_;
    bool chooses_timeout_;
    KeepResults keep_results_;
    Tick tick_;
    std::optional<health::Watchdog> watchdog_;
    std::mutex mutex_;
    std::shared_ptr<const Sequence> sequence_;
    double own_flops_ = 0;
    double all_flops_ = 0;
    double started_ = 0;
    double next_report_ = 0;
    std::atomic<Index> other_moves_ = 0;  // than tasks
    Index operations_ = 0;
    std::jthread thread_;
};

}  // namespace inlay::hpl
