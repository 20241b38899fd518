#include "drivers/hpl/monitor.hpp"

#include <fmt/format.h>
#include <semaphore.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <csignal>
#include <cstdlib>

#include "drivers/common/process.hpp"
#include "runtime/base/clock.hpp"

namespace inlay::hpl {
namespace {

constexpr double seconds_between_reports = 5;
constexpr std::array stopping_signals{SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGXCPU, SIGUSR1, SIGUSR2};

// A handler, because OpenBLAS starts threads before main() could block the signals for sigwait.
std::atomic<int> caught_signal = 0;
sem_t wake_up;

void on_signal(int number) {
    caught_signal = number;
    sem_post(&wake_up);
}

}  // namespace

Monitor::Monitor(std::function<void()> keep_results) : keep_results_(std::move(keep_results)) {
    sem_init(&wake_up, 0, 0);
    for (const int number : stopping_signals) {
        // One that is ignored, as under nohup, stays so.
        if (std::signal(number, on_signal) == SIG_IGN && number == SIGHUP)
            std::signal(number, SIG_IGN);
    }
    thread_ = std::jthread([this](const std::stop_token& stop) { watch(stop); });
}

Monitor::~Monitor() {
    for (const int number : stopping_signals) {
        if (std::signal(number, SIG_DFL) == SIG_IGN) std::signal(number, SIG_IGN);
    }
    thread_.request_stop();
    sem_post(&wake_up);
}

void Monitor::follow(std::shared_ptr<const Sequence> sequence, double own_flops, double all_flops) {
    const std::scoped_lock lock(mutex_);
    sequence_ = std::move(sequence);
    own_flops_ = own_flops;
    all_flops_ = all_flops;
    started_ = now();
    next_report_ = seconds_between_reports;
}

void Monitor::watch(const std::stop_token& stop) {
    while (!stop.stop_requested()) {
        timespec deadline{};
        clock_gettime(CLOCK_REALTIME, &deadline);
        ++deadline.tv_sec;
        sem_timedwait(&wake_up, &deadline);
        if (caught_signal != 0) {
            try {
                keep_results_();
            } catch (const Error& error) {
                driver::say(fmt::format("error: {}", error.what()));
            }
            constexpr int killed_by_signal = 128;  // the shell's convention
            std::_Exit(killed_by_signal + caught_signal);
        }
        report_progress();
    }
}

void Monitor::report_progress() {
    const std::scoped_lock lock(mutex_);
    const double elapsed = now() - started_;
    if (!sequence_ || own_flops_ == 0 || elapsed < next_report_) return;
    next_report_ = elapsed + std::max(seconds_between_reports, elapsed / 10);
    const double done = std::clamp(sequence_->flops_done() / own_flops_, 1e-6, 0.999);
    driver::say(fmt::format("{:.0f}% done, {:.0f} Gflop/s, about {:.0f} s left",
                            std::floor(100 * done), done * all_flops_ / elapsed / 1e9,
                            elapsed * (1 - done) / done));
}

}  // namespace inlay::hpl
