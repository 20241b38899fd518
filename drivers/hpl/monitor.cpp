#include "drivers/hpl/monitor.hpp"

#include <fmt/format.h>
#include <semaphore.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <csignal>
#include <cstdlib>

#include "drivers/common/process.hpp"
#include "drivers/health/wording.hpp"
#include "runtime/base/clock.hpp"
#include "runtime/starpu/workers.hpp"

namespace inlay::hpl {
namespace {

constexpr double seconds_between_reports = 5;
constexpr double shortest_chosen_timeout = 300;
constexpr std::array stopping_signals{SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGXCPU, SIGUSR1, SIGUSR2};

// A handler, because OpenBLAS starts threads before main() could block the signals for sigwait.
std::atomic<int> caught_signal = 0;
sem_t wake_up;

void on_signal(int number) {
    caught_signal = number;
    sem_post(&wake_up);
}

void wait_a_moment() {
    constexpr long second = 1'000'000'000;
    timespec deadline{};
    clock_gettime(CLOCK_REALTIME, &deadline);
    const long later = deadline.tv_nsec + second / 4;
    deadline = {deadline.tv_sec + later / second, later % second};
    sem_timedwait(&wake_up, &deadline);
}

}  // namespace

Monitor::Monitor(const Engine& engine, const Communicator& job, const driver::Machine& machine,
                 std::optional<double> stall_timeout, KeepResults keep_results, Tick tick)
    : engine_(engine),
      rank_(job.rank()),
      chooses_timeout_(!stall_timeout),
      keep_results_(std::move(keep_results)),
      tick_(std::move(tick)) {
    if (stall_timeout != 0) {
        const auto& gpus = engine.resources().gpus;
        std::vector<std::string> nodes(machine.size());
        std::ranges::transform(machine, nodes.begin(), &driver::RankInfo::host);
        watchdog_.emplace(job, nodes, stall_timeout.value_or(shortest_chosen_timeout),
                          gpus.empty() ? nullptr : &gpus.front().device);
    }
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

void Monitor::expect_pauses_of(double seconds) {
    constexpr double margin = 20;
    if (watchdog_ && chooses_timeout_)
        watchdog_->set_timeout(shortest_chosen_timeout + margin * seconds);
}

void Monitor::follow(std::shared_ptr<const Sequence> sequence, double own_flops, double all_flops) {
    const std::scoped_lock lock(mutex_);
    ++other_moves_;
    sequence_ = std::move(sequence);
    own_flops_ = own_flops;
    all_flops_ = all_flops;
    started_ = now();
    next_report_ = seconds_between_reports;
}

void Monitor::watch(const std::stop_token& stop) {
    while (!stop.stop_requested()) {
        wait_a_moment();
        // A stall comes first, as it may be why the launcher sends a signal.
        if (watchdog_) {
            if (const auto raised = watchdog_->look(count_moves(), Workers::have_work()))
                end_stalled(*raised);
        }
        if (caught_signal != 0) end_interrupted(caught_signal);
        const double done = share_done();
        report_progress(done);
        tick_(done);
    }
}

// A message that ends shows only as a change in the number of operations under way.
Index Monitor::count_moves() {
    const Activity activity = engine_.workers().activity();
    const std::scoped_lock lock(mutex_);
    const Index operations = sequence_ ? sequence_->counts().operations : 0;
    if (std::exchange(operations_, operations) != operations) ++other_moves_;
    return activity.cpu_tasks + activity.gpu_tasks + other_moves_;
}

void Monitor::keep_results(const health::Interruption& interruption) {
    try {
        keep_results_(interruption);
    } catch (const Error& error) {
        driver::say(fmt::format("error: {}", error.what()));
    }
}

// The launcher kills the rest when one rank ends, so those that keep results get a head start.
void Monitor::end_stalled(const health::Watchdog::Alarm& raised) {
    constexpr unsigned seconds_to_write = 30;  // a write may be the very thing that is stuck
    alarm(seconds_to_write);
    if (raised.found_here) driver::say("error: " + raised.stall.text);
    if (rank_ == 0 || (raised.found_here && watchdog_->is_deputy())) {
        keep_results({"stalled", raised.stall});
    } else {
        std::this_thread::sleep_for(std::chrono::seconds(3));
    }
    std::_Exit(EXIT_FAILURE);
}

void Monitor::end_interrupted(int signal) {
    const auto loss = watchdog_ ? watchdog_->take_leave() : std::nullopt;
    if (loss) driver::say("error: " + loss->text);
    if (rank_ == 0 || loss) {
        keep_results({"interrupted", loss});
    } else {
        std::this_thread::sleep_for(std::chrono::milliseconds(800));
    }
    constexpr int killed_by_signal = 128;  // the shell's convention
    std::_Exit(killed_by_signal + signal);
}

double Monitor::share_done() {
    const std::scoped_lock lock(mutex_);
    if (!sequence_ || own_flops_ == 0) return 0;
    return std::clamp(sequence_->flops_done() / own_flops_, 1e-6, 0.999);
}

void Monitor::report_progress(double done) {
    const std::scoped_lock lock(mutex_);
    const double elapsed = now() - started_;
    if (done == 0 || all_flops_ == 0 || elapsed < next_report_) return;
    next_report_ = elapsed + std::max(seconds_between_reports, elapsed / 10);
    driver::say(fmt::format("{:.0f}% done, {:.0f} Gflop/s, about {} left", std::floor(100 * done),
                            done * all_flops_ / elapsed / 1e9,
                            health::format_duration(std::ceil(elapsed * (1 - done) / done))));
}

}  // namespace inlay::hpl
