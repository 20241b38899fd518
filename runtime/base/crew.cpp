#include "runtime/base/crew.hpp"

#include <algorithm>
#include <memory>
#include <thread>
#include <utility>

#include "runtime/base/block.hpp"

namespace inlay {
namespace {

thread_local Crew* led_crew = nullptr;

}  // namespace

int Crew::size() {
    return led_crew == nullptr ? 1 : int(led_crew->taken_in_.size());
}

void Crew::divide(Index count, const Work& work) {
    if (led_crew == nullptr) return work(0, {0, count});
    Crew& crew = *std::exchange(led_crew, nullptr);  // a part is not divided again
    crew.work_ = &work;
    crew.count_ = count;
    crew.unfinished_ = int(crew.taken_in_.size());
    crew.work_on(++crew.round_, 0);
    while (crew.unfinished_ > 0) std::this_thread::yield();
    led_crew = &crew;
    if (crew.failure_) std::rethrow_exception(crew.failure_);
}

// Each member starts with its own part, whose entries its cache still has from the last round.
void Crew::work_on(Index round, int first_part) {
    constexpr Index alignment = 48;  // a multiple of every BLAS kernel's rows
    const auto parts = int(taken_in_.size());
    for (int i = 0; i < parts; ++i) {
        const int part = (first_part + i) % parts;
        Index last_round = round - 1;
        if (!taken_in_[part].compare_exchange_strong(last_round, round)) continue;
        const Index length = round_up(ceil_div(count_, parts), alignment);
        const Range indices{part * length, std::min(count_, (part + 1) * length)};
        try {
            if (!indices.empty()) (*work_)(part, indices);
        } catch (...) {
            const std::scoped_lock lock(mutex_);
            failure_ = std::current_exception();
        }
        --unfinished_;
    }
}

void Crew::lead(const std::function<void()>& body) {
    const auto dismiss = [](Crew* crew) {
        led_crew = nullptr;
        crew->dismissed_ = true;
    };
    const std::unique_ptr<Crew, decltype(dismiss)> leading(led_crew = this);
    body();
}

void Crew::help(int member) {
    for (Index done = 0; !dismissed_; std::this_thread::yield()) {
        if (const Index round = round_; std::exchange(done, round) != round) work_on(round, member);
    }
}

}  // namespace inlay
