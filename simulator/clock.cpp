#include "simulator/clock.hpp"

#include <algorithm>
#include <thread>

#include "runtime/base/error.hpp"

namespace inlay::simulator {

Clock::Event Clock::after(double seconds, Step step) {
    return events_.emplace(Event{now_ + seconds, scheduled_++}, std::move(step)).first->first;
}

void Clock::stir(int rank) {
    if (!std::exchange(ranks_[rank].stirred, true)) stirred_.push_back(rank);
}

int Clock::advance() {
    for (;;) {
        while (!stirred_.empty()) {
            const int number = stirred_.front();
            stirred_.pop_front();
            Rank& rank = ranks_[number];
            rank.watcher.settle();
            rank.stirred = false;
            if (rank.awaited != nullptr && (*rank.awaited)()) return number;
        }
        if (events_.empty()) break;
        const auto event = events_.extract(events_.begin());
        now_ = event.key().first;
        event.mapped()();
    }
    for (const Rank& rank : ranks_) rank.watcher.when_stalled();
    fail(Fault::task, "{}",
         ranks_.size() > 1 ? "the ranks wait for each other" : "the run has stalled");
}

int Clock::next_rank() {
    const auto waiting =
        std::ranges::find_if(ranks_, [](const Rank& rank) { return rank.awaited != nullptr; });
    if (waiting == ranks_.end()) return nobody;
    int next = int(waiting - ranks_.begin());
    try {
        if (!failure_) next = advance();
    } catch (...) {
        failure_ = std::current_exception();
    }
    ranks_[next].awaited = nullptr;
    return next;
}

void Clock::wait_until(int rank, const std::function<bool()>& holds) {
    if (holds() || std::uncaught_exceptions() > 0) return;  // a graph waits as it is destroyed
    ranks_[rank].awaited = &holds;
    stir(rank);
    if (const int next = next_rank(); next != rank) {
        ranks_[next].turn.release();
        ranks_[rank].turn.acquire();
    }
    if (failure_) std::rethrow_exception(failure_);
}

void Clock::run(const std::function<void(int rank)>& program) {
    const auto run_rank = [&](int rank) {
        try {
            if (!failure_) program(rank);
        } catch (...) {
            if (!failure_) failure_ = std::current_exception();
        }
        if (const int next = next_rank(); next != nobody) ranks_[next].turn.release();
    };
    const std::function<bool()> at_once = [] { return true; };
    std::vector<std::thread> others;
    try {
        for (int rank = 1; rank < std::ssize(ranks_); ++rank) {
            others.emplace_back([&, rank] {
                ranks_[rank].turn.acquire();
                run_rank(rank);
            });
            ranks_[rank].awaited = &at_once;
            stir(rank);
        }
    } catch (const std::system_error& error) {
        failure_ = std::make_exception_ptr(
            Error(Fault::out_of_memory, fmt::format("a rank gets no thread: {}", error.what())));
    }
    run_rank(0);
    for (std::thread& other : others) other.join();
    if (failure_) std::rethrow_exception(failure_);
}

}  // namespace inlay::simulator
