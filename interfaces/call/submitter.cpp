#include "interfaces/call/submitter.hpp"

#include <algorithm>
#include <system_error>

namespace inlay::detail {
namespace {

// These bound the search for a turn that may begin, and the threads that wait.
constexpr std::size_t most_turns_compared = 64;
constexpr std::size_t most_ranges_compared = 32;
constexpr int most_standing_aside = 4;

bool may_overlap(const Turn& turn, const AddressRange& addresses) {
    return turn.memory.size() > most_ranges_compared ||
           std::ranges::any_of(turn.memory, std::bind_front(&AddressRange::overlaps, &addresses));
}

bool are_related(const Turn& earlier, const Turn& later) {
    return (earlier.collective && later.collective) || later.memory.size() > most_ranges_compared ||
           std::ranges::any_of(later.memory, std::bind_front(may_overlap, std::cref(earlier)));
}

}  // namespace

Submitter::~Submitter() {
    {
        const std::scoped_lock lock(mutex_);
        closing_ = true;
    }
    changed_.notify_all();
    for (std::thread& thread : threads_) thread.join();
}

Index Submitter::next_ticket() {
    const std::scoped_lock lock(mutex_);
    return issued_;
}

double Submitter::workspace() {
    const std::scoped_lock lock(mutex_);
    return turns_.empty() ? 0 : workspace_;
}

bool Submitter::may_use(const AddressRange& addresses) {
    const std::scoped_lock lock(mutex_);
    return turns_.size() > most_turns_compared ||
           std::ranges::any_of(turns_, [&](const auto& queued) {
               return may_overlap(queued.second.turn, addresses);
           });
}

void Submitter::enqueue(Turn turn) {
    const std::scoped_lock lock(mutex_);
    workspace_ += turn.workspace;
    turns_.emplace(issued_++, Queued{std::move(turn)});
    wake_threads();
}

void Submitter::wait_for(Index ticket) {
    std::unique_lock lock(mutex_);
    if (const auto next = next_to_begin(); next != turns_.end() && next->first == ticket) {
        run(next, lock);
        wake_threads();
    }
    changed_.wait(lock, [&] { return !turns_.contains(ticket); });
}

void Submitter::wait_through(Index ticket) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return turns_.empty() || turns_.begin()->first > ticket; });
}

void Submitter::stand_aside(const std::function<void()>& wait) {
    std::unique_lock lock(mutex_);
    --submitting_;
    ++standing_aside_;
    if (next_to_begin() != turns_.end()) wake_threads();
    lock.unlock();
    wait();
    lock.lock();
    // It shares nothing with a turn that has begun meanwhile, so it need not wait for that.
    ++submitting_;
    --standing_aside_;
}

Submitter::Queue::iterator Submitter::next_to_begin() {
    if (submitting_ > 0 || standing_aside_ > most_standing_aside) return turns_.end();
    auto next = turns_.begin();
    for (std::size_t passed = 0; next != turns_.end() && passed < most_turns_compared;
         ++next, ++passed) {
        const auto& [turn, begun] = next->second;
        const auto holds_it_up = [&, &turn = turn](const auto& earlier) {
            return !turn.may_overtake || are_related(earlier.second.turn, turn);
        };
        if (!begun && std::none_of(turns_.begin(), next, holds_it_up)) return next;
    }
    return turns_.end();
}

// A further thread starts only when a turn could begin, and all of them wait in other turns.
void Submitter::wake_threads() {
    changed_.notify_all();
    if (busy_threads_ < threads_.size() || next_to_begin() == turns_.end()) return;
    try {
        threads_.emplace_back(&Submitter::serve, this);
    } catch (const std::system_error&) {
        return;  // that turn waits for one of them
    }
}

void Submitter::serve() {
    std::unique_lock lock(mutex_);
    while (!closing_) {
        const auto next = next_to_begin();
        if (next == turns_.end()) {
            changed_.wait(lock);
            continue;
        }
        ++busy_threads_;
        run(next, lock);
        --busy_threads_;
        changed_.notify_all();
    }
}

void Submitter::run(Queue::iterator next, std::unique_lock<std::mutex>& lock) {
    std::function<void()> submit = std::move(next->second.turn.submit);
    next->second.begun = true;
    ++submitting_;
    lock.unlock();
    submit();
    submit = nullptr;
    lock.lock();
    --submitting_;
    workspace_ -= next->second.turn.workspace;
    turns_.erase(next);
}

}  // namespace inlay::detail
