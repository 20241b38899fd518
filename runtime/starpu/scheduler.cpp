#include "runtime/starpu/scheduler.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <starpu.h>

#include "runtime/base/error.hpp"
#include "runtime/starpu/submitted_task.hpp"
#include "runtime/starpu/workers.hpp"

namespace inlay {
namespace {

constexpr double stranded_after = 2;  // seconds with tasks ready, none running, and no takers

Scheduler* the_scheduler = nullptr;

std::map<std::string, const starpu_sched_policy*> stock_policies() {
    std::map<std::string, const starpu_sched_policy*> all;
    for (auto** policy = starpu_sched_get_predefined_policies(); *policy != nullptr; ++policy)
        all[(*policy)->policy_name] = *policy;
    all.erase("heteroprio");  // it must be told about each codelet in advance, so Inlay has its own
    return all;
}

}  // namespace

std::vector<std::string> Scheduler::names() {
    std::vector<std::string> all = PolicyMaker::built_in_names();
    for (const auto& [name, policy] : stock_policies()) all.push_back(name);
    return all;
}

Scheduler::Scheduler(const std::string& name, const std::vector<std::string>& options)
    : name_(name), options_(options), hooks_(std::make_unique<starpu_sched_policy>()) {
    if (const auto stock = stock_policies(); stock.contains(name)) {
        *hooks_ = *(stock_ = stock.at(name));
        options_.start(name, [&] {
            if (!name.starts_with("dmda")) return;
            // StarPU's own variable holds where its option is not given.
            for (const auto& [key, variable] :
                 {std::pair{"alpha", "STARPU_SCHED_ALPHA"}, {"beta", "STARPU_SCHED_BETA"}}) {
                const double weight = weight_option(*this, key, 1);
                if (!option(key, "").empty()) variables_[variable] = fmt::to_string(weight);
            }
        });
    } else {
        maker_ = PolicyMaker::find(name);
        if (!maker_)
            fail(Fault::invalid_argument,
                 "there is no scheduler '{}'; give a plug-in's path, or one of {}", name,
                 fmt::join(names(), ", "));
        hooks_->init_sched = hooks_->deinit_sched = [](unsigned /*context*/) {};
        hooks_->prefetches = 1;
        hooks_->policy_name = hooks_->policy_description = own_name;
        hooks_->worker_type = STARPU_WORKER_LIST;
    }
    hooks_->push_task = [](starpu_task* task) { return current().push(task); };
    if (stock_ == nullptr || stock_->pop_task != nullptr)
        hooks_->pop_task = [](unsigned context) { return current().pop(context); };
}

Scheduler::~Scheduler() = default;

Scheduler& Scheduler::current() {
    return *the_scheduler;
}

void Scheduler::make_current() {
    the_scheduler = this;
}

void Scheduler::start(const Devices& devices, bool joined) {
    require(!joined || name_ == own_name,
            "the application's StarPU has its own scheduler, so {} cannot be used", name_);
    devices_ = &devices;
    states_ = std::vector<WorkerState>(workers().size());
    for (int worker = 0; worker < std::ssize(states_); ++worker)
        states_[worker].offered = joined || first_like(worker) == worker;
    queued_.start(int(states_.size()), gpu_count());
    options_.start(name_, [&] {
        if (maker_ && !joined) policy_ = maker_->make(*this);
    });
    if (has_optional_hooks())
        devices.memory.when_full([this](int gpu) { return evict_victim(gpu); });
}

const std::vector<sched::Worker>& Scheduler::workers() const {
    return devices_->workers.all();
}

double Scheduler::free_in(int worker) const {
    return std::max(0.0, states_[devices_->checked(worker)].free_at - now());
}

std::string Scheduler::option(const std::string& key, const std::string& fallback) const {
    return options_.get(key, fallback);
}

int Scheduler::gpu_count() const {
    return devices_->memory.gpu_count();
}

const MemoryPool& Scheduler::pool_of(sched::Memory memory) const {
    const MemoryNodes& nodes = devices_->memory;
    return nodes.pool(nodes.gpu_of(nodes.node_named(memory)));
}

std::size_t Scheduler::capacity(sched::Memory memory) const {
    return pool_of(memory).usage().capacity;
}

std::size_t Scheduler::used(sched::Memory memory) const {
    return pool_of(memory).usage().used;
}

double Scheduler::link_rate(sched::Memory from, sched::Memory to) const {
    const MemoryNodes& nodes = devices_->memory;
    return nodes.link_rate(nodes.node_named(from), nodes.node_named(to));
}

int Scheduler::numa_node(int worker) const {
    return devices_->workers.numa_node(devices_->checked(worker));
}

Index Scheduler::window() const {
    return devices_->window;
}

void Scheduler::mark(std::string_view text) const {
    devices_->recorder.note_mark(text, {});
}

void Scheduler::count(std::string_view counter, double value) const {
    devices_->recorder.note_mark(counter, value);
}

template <class Hook>
void Scheduler::guarded(const Hook& hook) {
    try {
        if (!mistake_) hook();
    } catch (...) {
        give_up(fmt::format("threw: {}", current_error().what()));
    }
}

void Scheduler::give_up(const std::string& cause) {
    mistake_.emplace(Fault::task, fmt::format("the scheduler {} {}", name_, cause));
    note_event();
}

void Scheduler::note_event() {
    waiting_count_ = std::ssize(waiting_);
    last_event_ = now();
    ++events_;
}

void Scheduler::submitted(SubmittedTask& task) {
    if (!has_optional_hooks()) return;
    const double start = now();
    const std::scoped_lock lock(mutex_);
    guarded([&] { policy_->submitted(task); });
    seconds_spent_ += now() - start;
}

void Scheduler::note_reserved(const SubmittedTask& task, int worker) {
    if (const auto gpu = workers()[worker].gpu; gpu && has_optional_hooks())
        evictable_.claim(task, *gpu, false);
}

// Evicting may wait for a copy to the host, and run callbacks meanwhile, so it holds no lock.
bool Scheduler::evict_victim(int gpu) {
    std::vector<std::shared_ptr<Buffer>> known;
    const sched::Data* victim = nullptr;
    {
        const std::scoped_lock lock(mutex_);
        known = evictable_.known_on(gpu);
        const std::vector<const sched::Data*> candidates = evictable_.among(gpu, known);
        if (candidates.empty()) return false;
        guarded([&] { victim = policy_->victim(gpu, candidates); });
        if (victim == nullptr) return false;
        if (std::ranges::count(candidates, victim) == 0) {
            give_up("chose a victim that is not among the candidates");
            return false;
        }
    }
    return static_cast<const Buffer*>(victim)->evict_from(gpu);
}

int Scheduler::push(starpu_task* task) {
    const double start = now();
    SubmittedTask::of(task).note_ready();
    int status = 0;
    if (stock_ != nullptr) {
        status = stock_->push_task(task);
    } else {
        starpu_push_task_end(task);
        if (!queued_.hold(SubmittedTask::of(task))) offer(SubmittedTask::of(task));
    }
    seconds_spent_ += now() - start;
    return status;
}

void Scheduler::offer(SubmittedTask& task) {
    const std::scoped_lock lock(mutex_);
    waiting_.insert(&task);
    guarded([&] { policy_->ready(task); });
    note_event();
}

// Other policies are promised every task. A bulk stream with a backlog has its next task already.
bool Scheduler::lets_tasks_follow(int worker) const {
    return has_policy() && name_ == own_name && (workers()[worker].urgent || waiting_count_ == 0);
}

void Scheduler::end_queued_tasks(int gpu) {
    const auto [ended, ready] = queued_.poll(gpu);
    for (SubmittedTask* const task : ready) {
        task->note_ready();
        offer(*task);
    }
    for (SubmittedTask* const task : ended)
        SubmittedTask::end(std::unique_ptr<SubmittedTask>(task));
}

starpu_task* Scheduler::pop(unsigned context) {
    if (stock_ != nullptr) {
        const double start = now();
        starpu_task* const task = stock_->pop_task(context);
        if (task == nullptr) return nullptr;
        seconds_spent_ += now() - start;
        SubmittedTask::of(task).note_taken();
        return task;
    }
    if (waiting_count_ == 0 && queued_.empty()) return nullptr;
    const int worker = starpu_worker_get_id();
    const auto [gpu, urgent] = workers()[worker];
    if (gpu && !queued_.empty()) {
        end_queued_tasks(*gpu);
        // A bulk stream chooses its tasks late, as StarPU's pipeline has it do, unless they are
        // short.
        constexpr int bulk_depth = 2;
        constexpr double short_queue = 0.3e-3;
        const bool runs_ahead = urgent || (waiting_count_ == 0 && free_in(worker) < short_queue);
        if (states_[worker].under_way >= (runs_ahead ? gpu::Milestone::most : bulk_depth))
            return nullptr;
    }
    if (SubmittedTask* const chosen = from_policy(worker)) return chosen->handle;
    SubmittedTask* const follower = gpu ? queued_.take_follower(worker) : nullptr;
    if (follower == nullptr) return nullptr;
    follower->follows = true;
    const std::scoped_lock lock(mutex_);
    note_taken(*follower, worker);
    return follower->handle;
}

SubmittedTask* Scheduler::from_policy(int worker) {
    // Idle workers poll, so they take the lock only when the answer may have changed.
    if (waiting_count_ == 0) return nullptr;
    WorkerState& state = states_[worker];
    const bool long_idle = running_ == 0 && now() > last_event_ + stranded_after;
    if (state.declined_at == events_ && !long_idle) return nullptr;
    // Cores ask one at a time. A crowd of them at the lock would hold up the threads that have
    // work.
    std::unique_lock turn(turn_of_cores_, std::defer_lock);
    if (!workers()[worker].gpu && !turn.try_lock()) return nullptr;
    const double start = now();
    const std::scoped_lock lock(mutex_);
    if (long_idle && stranded()) give_up_on_stranded();
    SubmittedTask* const taken = take(worker);
    if (taken != nullptr) seconds_spent_ += now() - start;
    return taken;
}

SubmittedTask* Scheduler::take(int worker) {
    SubmittedTask* const taken = waiting_.empty() ? nullptr : ask(worker);
    if (taken == nullptr) {
        states_[worker].declined_at = events_.load();
        return nullptr;
    }
    waiting_.erase(taken);
    note_taken(*taken, worker);
    return taken;
}

void Scheduler::note_taken(SubmittedTask& task, int worker) {
    task.note_taken();
    if (const auto gpu = workers()[worker].gpu; gpu && has_optional_hooks())
        evictable_.claim(task, *gpu, true);
    ++running_;
    ++states_[worker].under_way;
    states_[worker].free_at = now() + free_in(worker) + task.seconds(worker);
    note_event();
}

SubmittedTask* Scheduler::ask(int worker) {
    sched::Task* chosen = nullptr;
    guarded([&] {
        chosen = policy_->idle(worker);
        if (chosen == nullptr) return;
        if (!waiting_.contains(chosen)) {
            give_up("chose a task that is not ready, or was already taken");
        } else if (!chosen->can_run(worker)) {
            give_up(fmt::format("gave a {} task to worker {}, which cannot run it", chosen->kind,
                                worker));
        }
    });
    if (!mistake_) return static_cast<SubmittedTask*>(chosen);
    for (sched::Task* task : waiting_) {
        if (!task->can_run(worker)) continue;
        static_cast<SubmittedTask*>(task)->task.sequence->record_failure(*mistake_);
        return static_cast<SubmittedTask*>(task);
    }
    return nullptr;
}

bool Scheduler::stranded() const {
    const auto declined = [&](const WorkerState& state) { return state.declined_at == events_; };
    return !mistake_ && running_ == 0 && !waiting_.empty() &&
           std::all_of(states_.begin(), states_.end(), declined);
}

void Scheduler::give_up_on_stranded() {
    give_up(fmt::format("stranded a {} task: every worker is idle, and it gives them nothing",
                        (*waiting_.begin())->kind));
}

void Scheduler::finished(SubmittedTask& taken, int worker) {
    if (policy_ == nullptr) return;
    const double start = now();
    {
        const std::scoped_lock lock(mutex_);
        --running_;
        --states_[worker].under_way;
        evictable_.release(taken);
        if (!taken.follows) guarded([&] { policy_->finished(taken, worker); });
        note_event();
    }
    seconds_spent_ += now() - start;
}

}  // namespace inlay
