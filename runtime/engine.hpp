#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "perfmodels/store.hpp"
#include "runtime/host_blas.hpp"
#include "runtime/memory_pool.hpp"
#include "runtime/resources.hpp"
#include "runtime/trace_files.hpp"

namespace inlay {

class Scheduler;
class StarpuSession;
class Workers;

/// It prints to stderr where `notify` is empty or throws: that would leave other ranks waiting.
Notify never_throwing(const Notify& notify);

struct EngineOptions {
    ResourceRequest resources;
    std::string scheduler;  ///< Empty for Inlay's own.
    Notify notify;          ///< Empty prints to stderr.
    /// Larger tiles travel in parts: StarPU-MPI cannot send 2 GiB at once.
    std::size_t largest_message = std::size_t{1} << 30;
    std::vector<std::string> scheduler_options{};
    TraceFiles files{};
    bool record = false;  ///< Keeps a timeline even if no file is wanted.
};

/// Everything that outlives a graph: StarPU, the workers, the memory pools and the models.
/// A process has one at a time. Making and destroying it are collective.
class Engine {
public:
    static std::vector<std::string> schedulers();
    /// For StarPU's callbacks, which carry no context.
    static Engine& current();

    explicit Engine(EngineOptions options = {}, Communicator ranks = {});
    Engine(const Engine&) = delete;
    Engine& operator=(const Engine&) = delete;
    ~Engine();

    [[nodiscard]] const EngineOptions& options() const { return options_; }
    [[nodiscard]] const Communicator& ranks() const { return ranks_; }
    [[nodiscard]] const Topology& topology() const { return topology_; }
    [[nodiscard]] const Resources& resources() const { return resources_; }
    [[nodiscard]] int cpu_count() const { return int(resources_.cores.cpu_workers.size()); }
    [[nodiscard]] int gpu_count() const { return int(resources_.gpus.size()); }
    /// What may be filled on each GPU, as of the start or the last refresh.
    [[nodiscard]] std::size_t least_gpu_memory() const { return least_gpu_memory_; }
    /// Takes account of what the host program has allocated or freed since.
    void refresh_gpu_memory();

    [[nodiscard]] DeviceModel& core_model() const { return *models_.front(); }
    /// The first GPU stands for all of a rank's.
    [[nodiscard]] DeviceModel& gpu_model() const { return *models_.at(1); }

    /// How far this rank's GPUs favour wide tiles, for reals of this size: 1 for an H100.
    [[nodiscard]] double gpu_width_factor(std::size_t real_bytes = sizeof(double)) const;

    /// The pool of a GPU, or of the host with `no_gpu`.
    [[nodiscard]] MemoryPool& pool(int gpu) const { return *pools_.at(gpu + 1); }
    void trim_pools() const;

    /// While any of these is held, the workers poll and BLAS is single-threaded.
    [[nodiscard]] std::shared_ptr<void> keep_awake();

    /// If a trace is wanted, it will show what happens until the result is released, and nothing
    /// earlier. Without this call it shows the engine's whole life.
    [[nodiscard]] std::shared_ptr<void> trace_this();
    [[nodiscard]] Timeline timeline() const;
    /// The destructor does this if nobody has, but can only warn of an error. Collective.
    void write_traces();

    // For the rest of the runtime layer.

    [[nodiscard]] Workers& workers() const { return *workers_; }
    [[nodiscard]] Scheduler& scheduler() const { return *scheduler_; }
    [[nodiscard]] Recorder& recorder() { return recorder_; }
    [[nodiscard]] int gpu_of_node(unsigned node) const { return gpus_by_node_[node]; }
    [[nodiscard]] const StarpuSession& session() const { return *session_; }
    [[nodiscard]] unsigned node_of(int gpu) const;
    [[nodiscard]] MemoryPool& pool_of_node(unsigned node) const;
    /// Both ends count their messages to each other, so the count serves as the tag.
    std::int64_t next_tag(int peer) { return tags_.at(peer)++; }

private:
    void start();
    void stop();
    [[nodiscard]] bool may_pause() const { return !simulated && !resources_.joined; }

    EngineOptions options_;
    Communicator ranks_;
    Topology topology_;
    Resources resources_;
    ModelStore store_{ModelStore::default_directory()};
    std::vector<std::unique_ptr<DeviceModel>> models_;
    std::vector<std::unique_ptr<MemoryPool>> pools_;
    std::vector<int> gpus_by_node_;
    Recorder recorder_;
    std::unique_ptr<Scheduler> scheduler_;
    std::unique_ptr<StarpuSession> session_;
    std::unique_ptr<Workers> workers_;
    std::vector<std::int64_t> tags_;
    std::atomic<std::size_t> least_gpu_memory_ = std::numeric_limits<std::size_t>::max();
    bool traced_ = false;

    Mutex wake_mutex_;
    int wakers_ = 0;
    std::optional<host_blas::OneThreadEverywhere> one_blas_thread_;
};

}  // namespace inlay
