#include "runtime/starpu/queued_tasks.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "runtime/base/clock.hpp"
#include "runtime/starpu/submitted_task.hpp"

namespace inlay {

bool QueuedTasks::Queued::conflicts(const void* buffer_or_address, Mode mode) const {
    return std::ranges::any_of(uses, [&](const Use& use) {
        return (use.buffer == buffer_or_address || use.address == buffer_or_address) &&
               (use.mode != Mode::read || mode != Mode::read);
    });
}

void QueuedTasks::start(int workers, int gpus) {
    declined_at_.resize(workers);
    next_polls_ = std::vector<std::atomic<double>>(gpus);
}

void QueuedTasks::add(SubmittedTask& task, int worker, gpu::Stream& stream, std::vector<Use> uses) {
    const int gpu = task.devices.places[worker].gpu.value_or(0);
    Queued entry{&task, worker, gpu, gpu::milestone(stream), std::move(uses)};
    const std::scoped_lock lock(mutex_);
    queued_.push_back(std::move(entry));
    count_ = queued_.size();
}

void QueuedTasks::take_over(const SubmittedTask& task) {
    const std::scoped_lock lock(mutex_);
    std::ranges::find(queued_, &task, &Queued::task)->taken_over = true;
}

int QueuedTasks::awaited_worker(const SubmittedTask& task) const {
    int worker = nobody;
    for (const Queued& earlier : queued_) {
        const auto conflicts = [&](const Operand& operand) {
            return earlier.conflicts(operand.buffer.get(), operand.mode);
        };
        if (std::ranges::any_of(task.task.operands, conflicts))
            worker = worker == nobody || worker == earlier.worker ? earlier.worker : several;
    }
    return worker;
}

bool QueuedTasks::hold(SubmittedTask& task) {
    if (empty()) return false;
    const std::scoped_lock lock(mutex_);
    const int behind = awaited_worker(task);
    if (behind == nobody) return false;
    held_.push_back({&task, behind});
    ++changes_;
    return true;
}

SubmittedTask* QueuedTasks::take_follower(int worker) {
    // Idle workers poll, so they take the lock only when the answer may have changed.
    if (empty() || declined_at_[worker] == changes_) return nullptr;
    const std::scoped_lock lock(mutex_);
    auto best = held_.end();
    for (auto held = held_.begin(); held != held_.end(); ++held) {
        if (held->behind == worker && held->task->belongs_on(worker) &&
            (best == held_.end() || held->task->priority > best->task->priority))
            best = held;
    }
    if (best == held_.end()) {
        declined_at_[worker] = changes_;
        return nullptr;
    }
    SubmittedTask* const follower = best->task;
    held_.erase(best);
    return follower;
}

// Asking CUDA takes a lock that every launch needs, so a GPU's threads take turns, and pause.
QueuedTasks::News QueuedTasks::poll(int gpu) {
    constexpr double between_polls = 3e-6;
    std::atomic<double>& next_poll = next_polls_[gpu];
    double due = next_poll;
    if (now() < due || !next_poll.compare_exchange_strong(due, HUGE_VAL)) return {};
    std::map<int, Queued*> oldest;  // by worker; only this thread removes them
    {
        const std::scoped_lock lock(mutex_);
        for (Queued& entry : queued_) {
            if (entry.gpu == gpu && entry.taken_over) oldest.try_emplace(entry.worker, &entry);
        }
    }
    News news;
    for (const auto& [worker, entry] : oldest) {
        try {
            if (!entry->end.is_reached()) continue;
        } catch (const Error& error) {
            entry->task->task.sequence->record_failure(error);
        }
        news.ended.push_back(entry->task);
    }
    if (!news.ended.empty()) remove_ended(news);
    next_poll = now() + between_polls;
    return news;
}

void QueuedTasks::remove_ended(News& news) {
    const std::scoped_lock lock(mutex_);
    queued_.remove_if(
        [&](const Queued& entry) { return std::ranges::count(news.ended, entry.task); });
    for (Held& held : held_) {
        held.behind = awaited_worker(*held.task);
        if (held.behind == nobody) news.ready.push_back(held.task);
    }
    std::erase_if(held_, [](const Held& held) { return held.behind == nobody; });
    count_ = queued_.size();
    ++changes_;
}

void QueuedTasks::await(const void* buffer_or_address, Mode mode, int beside_worker) const {
    if (empty()) return;
    std::vector<gpu::Milestone> ends;
    {
        const std::scoped_lock lock(mutex_);
        for (const Queued& entry : queued_) {
            if (entry.worker != beside_worker && entry.conflicts(buffer_or_address, mode))
                ends.push_back(entry.end);
        }
    }
    for (const gpu::Milestone& end : ends) end.await();
}

}  // namespace inlay
