#include "simulator/host.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>

#include "runtime/base/error.hpp"

namespace inlay::simulator {
namespace {

/// In StarPU's order.
std::vector<sched::Worker> workers_of(const Engine& engine) {
    std::vector<sched::Worker> places;
    for (int gpu = 0; gpu < engine.gpu_count(); ++gpu) {
        for (int stream = 0; stream < streams_per_gpu; ++stream)
            places.push_back({gpu, stream == 0});
    }
    places.resize(places.size() + engine.cpu_count());
    return places;
}

double rounds_among(const Team& team) {
    return std::ceil(std::log2(team.ranks().size()));
}

Fabric::Occasion later(Fabric::Occasion occasion, Index meetings) {
    occasion.second += meetings;
    return occasion;
}

}  // namespace

Noise::Noise(double deviation, std::uint32_t seed, int rank) : deviation_(deviation) {
    std::seed_seq both{seed, std::uint32_t(rank)};
    bits_.seed(both);
}

// The standard library's distributions differ between makers.
double Noise::next() {
    if (deviation_ == 0) return 1;
    const auto uniform = [&] { return (double(bits_()) + 0.5) / 0x1p32; };
    const double radius = std::sqrt(-2 * std::log(uniform()));
    const double normal = radius * std::cos(2 * std::numbers::pi * uniform());
    return std::exp(deviation_ * normal - deviation_ * deviation_ / 2);
}

template <class Step>
Clock::Step Host::here(Step step) {
    return [this, step = std::move(step)] {
        step();
        world_.clock.stir(rank_);
    };
}

template <class Hook>
auto Host::guarded(const Hook& hook) {
    try {
        return hook();
    } catch (...) {
        blame_policy(fmt::format("threw: {}", current_error().what()));
    }
}

void Host::blame_policy(const std::string& cause) const {
    fail(Fault::task, "the scheduler {} {}", engine_.options().scheduler, cause);
}

Host::Host(Engine& engine, World& world, Noise noise)
    : engine_(engine),
      world_(world),
      rank_(engine.ranks().rank()),
      noise_(noise),
      places_(workers_of(engine)),
      modelled_{
          places_,          true, engine.cpu_count(), engine.core_model(), engine.gpu_models(),
          engine.recorder()},
      workers_(places_.size()),
      gpus_(engine.gpu_count()),
      memories_(world.machine, world.clock, world.flows, observers()),
      options_(engine.options().scheduler_options) {
    const auto when_stalled = [this] {
        if (waiting_.empty()) return;
        const auto* first = *std::ranges::min_element(waiting_, {}, [](sched::Task* task) {
            return static_cast<SimulatedTask*>(task)->number;
        });
        blame_policy(fmt::format(
            "stranded a {} task: every worker is idle, and it gives them nothing", first->kind));
    };
    world.clock.watch(rank_, {[this] { settle(); }, when_stalled});
}

void Host::start_policy(const PolicyMaker& maker) {
    maker_ = maker;
    options_.start(engine_.options().scheduler, [&] { policy_ = maker_.make(*this); });
    if (!maker.has_optional_hooks) return;
    choose_victim_ = [this](int gpu, std::span<const sched::Data* const> candidates) {
        const sched::Data* const victim = guarded([&] { return policy_->victim(gpu, candidates); });
        if (victim != nullptr && std::ranges::find(candidates, victim) == candidates.end())
            blame_policy("chose a victim that is not among the candidates");
        return victim;
    };
}

// What is recorded.

bool Host::has_room_to_log(std::size_t entries) const {
    return engine_.recorder().recording() && entries < Recorder::most_runs;
}

Memories::Observers Host::observers() {
    const auto copied = [this](int from, int to, std::size_t bytes, double start) {
        log_.moved[{from, to}] += double(bytes);
        if (!has_room_to_log(log_.transfers.size())) return;
        log_.transfers.push_back(
            {to == no_gpu ? "from " + memory_name(from) : "to " + memory_name(to),
             std::max(0.0, start - origin_), now() - origin_, double(bytes)});
    };
    return {[this] { world_.clock.stir(rank_); }, copied,
            [this](int gpu) { ++log_.evictions[gpu]; }};
}

void Host::start_timing() {
    std::vector<int> all(engine_.ranks().size());
    std::iota(all.begin(), all.end(), 0);
    bool met = false;
    world_.fabric.meet({all, -1}, 0, here([&] { met = true; }));
    world_.clock.wait_until(rank_, [&] { return met; });
    origin_ = last_end_ = now();
    log_ = {};
    if (engine_.options().record) engine_.recorder().start(origin_);
}

void Host::sleep(double seconds) {
    bool woken = false;
    world_.clock.after(seconds, here([&] { woken = true; }));
    world_.clock.wait_until(rank_, [&] { return woken; });
}

Timeline Host::timeline() const {
    Timeline tasks = engine_.recorder().timeline();
    Timeline all = log_;
    all.runs = std::move(tasks.runs);
    all.waits = std::move(tasks.waits);
    modelled_.name_in(all);
    return all;
}

void Host::mark(std::string_view text) const {
    if (has_room_to_log(log_.marks.size()))
        log_.marks.push_back({std::string(text), now() - origin_});
}

void Host::count(std::string_view counter, double value) const {
    if (has_room_to_log(log_.marks.size()) && std::isfinite(value))
        log_.marks.push_back({std::string(counter), now() - origin_, true, value});
}

// What a policy asks.

double Host::free_in(int worker) const {
    const Worker& state = workers_[modelled_.checked(worker)];
    return std::max(0.0, state.free_at - now());
}

std::size_t Host::capacity(sched::Memory memory) const {
    return memories_.capacity(memories_.named(memory));
}

std::size_t Host::used(sched::Memory memory) const {
    return memories_.used(memories_.named(memory));
}

double Host::link_rate(sched::Memory from, sched::Memory to) const {
    return memories_.link_rate(memories_.named(from), memories_.named(to));
}

int Host::numa_node(int worker) const {
    std::ignore = modelled_.checked(worker);
    return 0;
}

// What a graph submits.

std::shared_ptr<Buffer> Host::allocate(Shape shape, std::size_t entry_bytes, Buffer::Life /*life*/,
                                       int preferred_gpu, std::function<void()> on_release) {
    return std::make_shared<Datum>(memories_, shape, entry_bytes, preferred_gpu,
                                   std::move(on_release));
}

void Host::wait_until(Sequence& sequence, const Sequence::Condition& condition) {
    world_.clock.wait_until(rank_, [&] { return condition(sequence.counts()); });
}

void Host::enter(std::unique_ptr<Operation> operation, Sequence& sequence) {
    Operation& entered = *operation;
    operations_.emplace(&entered, std::move(operation));
    sequence.add({.operations = 1});
    entered.enter(entered_++);
}

void Host::leave(Operation& operation, Sequence& sequence) {
    operation.leave();
    sequence.add({.operations = -1});
    operations_.erase(&operation);
}

void Host::acquire(Acquire access, const std::shared_ptr<Sequence>& sequence) {
    auto made = std::make_unique<Operation>();
    Operation& operation = *made;
    operation.use(access.operand.buffer, access.operand.mode);
    if (access.gpu == Acquire::nowhere) operation.claim.uses.clear();
    const int gpu = std::max(no_gpu, access.gpu);
    const auto end = here([this, &operation, sequence, access = std::move(access)] {
        memories_.write(operation.claim);
        if (access.body && access.operand.mode == Mode::read) access.body({});
        memories_.release(operation.claim);
        if (access.after_release) access.after_release();
        leave(operation, *sequence);
    });
    operation.begin = [this, &operation, gpu, end] { memories_.take(operation.claim, gpu, end); };
    enter(std::move(made), *sequence);
}

// It passes through the hosts' memories at both ends.
void Host::transmit(Transmission message, const std::shared_ptr<Sequence>& sequence) {
    const auto& [buffer, window, mode] = message.operand;
    const bool sends = mode == Mode::read;
    auto made = std::make_unique<Operation>();
    Operation& operation = *made;
    buffer->note_access(mode, window);
    operation.use(buffer, mode);
    operation.claim.priority = message.priority;
    if (message.after != nullptr) operation.follow(Datum::of(message.after).writer);
    const int partner = message.partner;
    const auto bytes = double(buffer->bytes());
    const auto end = here([=, this, &operation] {
        if (!sends && has_room_to_log(log_.transfers.size()))
            log_.transfers.push_back(
                {fmt::format("from rank {}", partner), now() - origin_, now() - origin_, bytes});
        memories_.write(operation.claim);
        memories_.release(operation.claim);
        leave(operation, *sequence);
    });
    const auto offer = [=, this, number = messages_[{partner, sends}]++] {
        world_.fabric.offer(sends ? rank_ : partner, sends ? partner : rank_, number, bytes, end);
    };
    operation.begin = [this, &operation, offer] { memories_.take(operation.claim, no_gpu, offer); };
    enter(std::move(made), *sequence);
}

void Host::run(Task task) {
    submit(make_task(std::move(task), noise_.next()));
}

SimulatedTask& Host::make_task(Task task, double noise) {
    auto made = std::make_unique<SimulatedTask>(std::move(task), modelled_, memories_,
                                                world_.machine, noise);
    SimulatedTask& kept = *made;
    operations_.emplace(&kept, std::move(made));
    return kept;
}

// A collective task is ready once it is on all its ranks, and the last has ended there.
void Host::submit(SimulatedTask& task) {
    if (maker_.needs_dependencies || engine_.recorder().recording()) task.link();
    if (maker_.has_optional_hooks) guarded([&] { policy_->submitted(task); });
    task.begin = [this, &task] { make_ready(task); };
    if (const auto& team = task.task.team) {
        task.team_gate = {team->ranks(),
                          std::exchange(meetings_[team->ranks()], meetings_[team->ranks()] + 3)};
        task.follow(std::exchange(last_collective_, &task));
        task.begin = [this, &task, up_and_down = 2 * rounds_among(*team)] {
            world_.fabric.meet(task.team_gate, up_and_down * world_.fabric.latency(),
                               here([this, &task] { make_ready(task); }));
        };
    }
    task.task.sequence->add({.operations = 1});
    task.enter(entered_++);
}

// A task's course.

void Host::make_ready(SimulatedTask& task) {
    task.note_ready(now());
    waiting_.insert(&task);
    ++events_;
    guarded([&] { policy_->ready(task); });
}

void Host::settle() {
    for (bool taken = true; taken;) {
        taken = false;
        memories_.settle(choose_victim_);
        for (int worker = 0; worker < std::ssize(workers_) && !waiting_.empty(); ++worker) {
            if (!offer_work(worker)) continue;
            taken = true;
            memories_.settle(choose_victim_);
        }
    }
    memories_.settle(choose_victim_);  // a policy may ask for a copy though it gives no task
}

bool Host::offer_work(int worker) {
    Worker& state = workers_[worker];
    const bool has_room =
        state.taken.empty() || (places_[worker].gpu && state.taken.size() == 1 && state.running);
    if (!has_room || state.declined_at == events_) return false;
    sched::Task* const chosen = guarded([&] { return policy_->idle(worker); });
    if (chosen == nullptr) {
        state.declined_at = events_;
        return false;
    }
    if (waiting_.erase(chosen) == 0)
        blame_policy("chose a task that is not ready, or was already taken");
    if (!chosen->can_run(worker))
        blame_policy(
            fmt::format("gave a {} task to worker {}, which cannot run it", chosen->kind, worker));
    auto& task = static_cast<SimulatedTask&>(*chosen);
    task.note_taken(worker, now());
    state.taken.push_back(&task);
    state.free_at = now() + free_in(worker) + task.seconds(worker);
    ++events_;
    memories_.take(task.claim, places_[worker].gpu.value_or(no_gpu), here([this, &task, worker] {
                       task.fetched_at = now();
                       start_next(worker);
                   }));
    return true;
}

void Host::start_next(int worker) {
    Worker& state = workers_[worker];
    if (state.running || state.taken.empty() || !state.taken.front()->fetched_at) return;
    state.running = true;
    SimulatedTask& task = *state.taken.front();
    if (!task.task.team) return start(task);
    world_.fabric.meet(later(task.team_gate, 1), 0, here([this, &task] { start(task); }));
}

void Host::start(SimulatedTask& task) {
    memories_.write(task.claim);
    const Phases phases = task.phases();
    const double launching = std::max(0.0, *task.fetched_at + phases.launch - now());
    task.note_started(now() + (task.is_replayed() ? launching : 0));  // a measured time lacks it
    if (task.is_replayed()) ++replayed_;
    for (int member = 1; task.leads_crew() && member < task.task.priority.cores; ++member) {
        SimulatedTask& helper = make_task(task.helper({}), task.noise());
        if (task.is_replayed()) helper.crew_ends_at = now() + launching + phases.work;
        submit(helper);
    }
    world_.clock.after(launching + phases.latency, [this, &task] { compute(task); });
}

void Host::compute(SimulatedTask& task) {
    Clock::Step end = here([this, &task] { finish(task); });
    if (const auto& team = task.task.team) {
        // It makes a reduction for each column. The models have all of that but the network's part.
        const Window& part = task.task.operands.front().window;
        const double exchanging =
            double(part.cols.size()) * rounds_among(*team) *
            (world_.fabric.latency() + double(team->traffic().for_a_column) / world_.fabric.rate());
        end = [this, &task, exchanging, end] {
            world_.fabric.meet(later(task.team_gate, 2), exchanging, end);
        };
    }
    const auto [gpu, urgent] = places_[task.worker()];
    const double work =
        task.crew_ends_at ? std::max(0.0, *task.crew_ends_at - now()) : task.phases().work;
    if (gpu)
        return world_.flows.start({&gpus_[*gpu]}, work, std::move(end),
                                  urgent ? weight_of_urgent : 1);
    world_.clock.after(work, std::move(end));
}

void Host::finish(SimulatedTask& task) {
    const int worker = task.worker();
    last_end_ = now();
    if (Recorder& recorder = engine_.recorder(); recorder.recording()) {
        recorder.note_task(*task.node, task.ended(now()));
        require(++recorded_ < Recorder::most_runs,
                "there are over {} tasks, which is more than can be recorded: raise --nb or --mb",
                Recorder::most_runs);
    }
    if (last_collective_ == &task) last_collective_ = nullptr;
    memories_.release(task.claim);
    task.leave();
    guarded([&] { policy_->finished(task, worker); });
    ++events_;
    workers_[worker].taken.pop_front();
    workers_[worker].running = false;
    task.task.sequence->add({.operations = -1});
    operations_.erase(&task);
    start_next(worker);
}

}  // namespace inlay::simulator
