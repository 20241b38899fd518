#pragma once

#include <random>
#include <unordered_map>
#include <unordered_set>

#include "runtime/policies/catalogue.hpp"
#include "runtime/starpu/engine.hpp"
#include "simulator/simulated_task.hpp"

namespace inlay::simulator {

/// What all the hosts of a simulation share.
struct World {
    explicit World(const driver::MachineDescription& described)
        : machine(described), clock(machine.hosts.count), fabric(machine.hosts, clock, flows) {}

    const driver::MachineDescription& machine;
    Clock clock;
    Flows flows{clock};
    Fabric fabric;
};

/// Log-normal factors with a mean of 1.
class Noise {
public:
    Noise(double deviation, std::uint32_t seed, int rank);
    double next();

private:
    double deviation_;
    std::mt19937 bits_;
};

/// One simulated rank: the executor of its graphs, and the machine that its policy sees.
class Host final : public RankExecutor, public sched::Machine {
public:
    Host(Engine& engine, World& world, Noise noise);

    /// With the engine's options for it. Throws if it cannot start, or leaves one of them untaken.
    void start_policy(const PolicyMaker& maker);
    [[nodiscard]] const PolicyOptions& policy_options() const { return options_; }

    /// Waits for the other ranks. Time counts from then, and is recorded if the engine says so.
    void start_timing();
    void sleep(double seconds);
    /// Until its last task ended.
    [[nodiscard]] double seconds() const { return last_end_ - origin_; }
    [[nodiscard]] Index replayed_tasks() const { return replayed_; }
    [[nodiscard]] Timeline timeline() const;

    std::shared_ptr<Buffer> allocate(Shape shape, std::size_t entry_bytes, Buffer::Life life,
                                     int preferred_gpu, std::function<void()> on_release) override;
    void run(Task task) override;
    void acquire(Acquire access, const std::shared_ptr<Sequence>& sequence) override;
    void wait_until(Sequence& sequence, const Sequence::Condition& condition) override;
    void transmit(Transmission message, const std::shared_ptr<Sequence>& sequence) override;
    [[nodiscard]] bool links_gpus(std::span<const int> /*ranks*/) const override { return false; }
    [[nodiscard]] const Communicator& team_channel() const override { return engine_.ranks(); }
    [[nodiscard]] bool has_entries() const override { return false; }

    [[nodiscard]] const std::vector<sched::Worker>& workers() const override { return places_; }
    [[nodiscard]] double free_in(int worker) const override;
    [[nodiscard]] std::string option(const std::string& key,
                                     const std::string& fallback) const override {
        return options_.get(key, fallback);
    }
    [[nodiscard]] int gpu_count() const override { return memories_.gpu_count(); }
    [[nodiscard]] std::size_t capacity(sched::Memory memory) const override;
    [[nodiscard]] std::size_t used(sched::Memory memory) const override;
    [[nodiscard]] double link_rate(sched::Memory from, sched::Memory to) const override;
    [[nodiscard]] Index window() const override { return engine_.options().window; }
    void mark(std::string_view text) const override;
    void count(std::string_view counter, double value) const override;
    [[nodiscard]] int numa_node(int worker) const override;

private:
    struct Worker {
        std::deque<SimulatedTask*> taken;  // a stream takes its next while one runs
        bool running = false;
        double free_at = 0;
        Index declined_at = -1;  // the count of events when it last got nothing
    };

    [[nodiscard]] double now() const { return world_.clock.now(); }
    [[nodiscard]] bool has_room_to_log(std::size_t entries) const;
    [[nodiscard]] Memories::Observers observers();
    /// The same step, after which this rank is stirred.
    template <class Step>
    Clock::Step here(Step step);
    template <class Hook>
    auto guarded(const Hook& hook);
    [[noreturn]] void blame_policy(const std::string& cause) const;

    void enter(std::unique_ptr<Operation> operation, Sequence& sequence);
    void leave(Operation& operation, Sequence& sequence);
    SimulatedTask& make_task(Task task, double noise);
    void submit(SimulatedTask& task);
    void make_ready(SimulatedTask& task);
    void settle();
    bool offer_work(int worker);
    void start_next(int worker);
    void start(SimulatedTask& task);
    void compute(SimulatedTask& task);
    void finish(SimulatedTask& task);

    Engine& engine_;
    World& world_;
    int rank_;
    Noise noise_;
    std::vector<sched::Worker> places_;
    ModelledWorkers modelled_;
    std::vector<Worker> workers_;
    std::vector<Capacity> gpus_;
    mutable Timeline log_;  // of all but the tasks, which the engine's recorder has
    double origin_ = 0;
    double last_end_ = 0;
    Index replayed_ = 0;
    std::size_t recorded_ = 0;

    Memories memories_;
    std::unordered_map<const Operation*, std::unique_ptr<Operation>> operations_;
    Index entered_ = 0;
    std::map<std::pair<int, bool>, Index> messages_;  // so far, from or to each partner
    std::map<std::vector<int>, Index> meetings_;      // so far, of each team
    SimulatedTask* last_collective_ = nullptr;

    PolicyOptions options_;
    PolicyMaker maker_;
    std::unique_ptr<sched::Policy> policy_;
    Memories::ChooseVictim choose_victim_;
    std::unordered_set<sched::Task*> waiting_;
    Index events_ = 0;
};

}  // namespace inlay::simulator
