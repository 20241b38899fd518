#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <thread>

#include "runtime/base/sequence.hpp"

namespace inlay::hpl {

/// A thread beside the runs. It reports a long solve's progress, and on a signal to stop calls
/// `keep_results` and ends the process without waiting for the tasks.
class Monitor {
public:
    explicit Monitor(std::function<void()> keep_results);
    Monitor(const Monitor&) = delete;
    Monitor& operator=(const Monitor&) = delete;
    ~Monitor();

    /// This rank's share of the flops stands for the whole solve's.
    void follow(std::shared_ptr<const Sequence> sequence, double own_flops, double all_flops);
    void stop_following() { follow(nullptr, 0, 0); }

private:
    void watch(const std::stop_token& stop);
    void report_progress();

    std::function<void()> keep_results_;
    std::mutex mutex_;
    std::shared_ptr<const Sequence> sequence_;
    double own_flops_ = 0;
    double all_flops_ = 0;
    double started_ = 0;
    double next_report_ = 0;
    std::jthread thread_;
};

}  // namespace inlay::hpl
