#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "perfmodels/store.hpp"
#include "runtime/base/settings.hpp"
#include "runtime/machine/host_blas.hpp"
#include "runtime/machine/network.hpp"
#include "runtime/starpu/executor.hpp"
#include "runtime/starpu/memory_nodes.hpp"
#include "runtime/starpu/messages.hpp"
#include "runtime/trace/trace_files.hpp"

namespace inlay {

struct Devices;
class Scheduler;
class StarpuInstance;
class Workers;

struct EngineOptions {
    static EngineOptions from(const Settings& settings);

    ResourceRequest resources;
    std::string scheduler;  ///< Empty for Inlay's own.
    Notify notify;          ///< Empty prints to stderr.
    /// Larger tiles travel in parts: StarPU-MPI cannot send 2 GiB at once.
    std::size_t largest_message = std::size_t{1} << 30;
    std::size_t shortest_between_gpus = 1 << 20;  ///< MPI starts a shorter message sooner.
    GpuPath gpu_path = GpuPath::fastest;
    bool portable_emulation = false;
    std::vector<std::string> scheduler_options{};
    TraceFiles files{};
    bool record = false;  ///< Keeps a timeline even if no file is wanted.
    /// The most tasks and messages of one graph that are under way.
    Index window = default_window;
    /// Where ranks with engines of their own share nodes: all of them, to divide cores and GPUs.
    std::optional<Communicator> neighbours{};
};

/// Everything that outlives a graph: StarPU, the workers, the memory pools and the models.
/// A process has one that runs StarPU at a time. Making and destroying it are collective.
class Engine {
public:
    static std::vector<std::string> schedulers();
    /// Whether this thread is one of StarPU's workers.
    static bool on_worker_thread();

    explicit Engine(EngineOptions options = {}, Communicator ranks = {});
    /// A rank that is only described. `models` are as `load_models` gives them.
    struct Description {
        Resources resources;
        std::vector<std::unique_ptr<DeviceModel>> models;
        Network network;
        std::function<std::unique_ptr<RankExecutor>(Engine&)> make_executor;
    };
    /// It starts nothing, and has no workers or pools of its own: it serves plans and graphs, whose
    /// work goes to that executor.
    Engine(EngineOptions options, Communicator ranks, Description description);
    Engine(const Engine&) = delete;
    Engine& operator=(const Engine&) = delete;
    ~Engine();

    [[nodiscard]] const EngineOptions& options() const { return options_; }
    [[nodiscard]] const Communicator& ranks() const { return ranks_; }
    [[nodiscard]] const Topology& topology() const { return topology_.value(); }
    [[nodiscard]] const Resources& resources() const { return resources_; }
    [[nodiscard]] const Network& network() const { return network_; }
    /// How this rank's messages leave its GPUs, in words. Empty if it has no GPU, or is alone.
    [[nodiscard]] std::string gpu_path() const;
    [[nodiscard]] int cpu_count() const { return int(resources_.cores.cpu_workers.size()); }
    [[nodiscard]] int gpu_count() const { return int(resources_.gpus.size()); }
    [[nodiscard]] MemoryNodes& memory() const { return *memory_; }
    [[nodiscard]] std::size_t least_gpu_memory() const;

    [[nodiscard]] DeviceModel& core_model() const { return *models_.front(); }
    /// Like GPUs share one.
    [[nodiscard]] DeviceModel& gpu_model(int gpu = 0) const {
        return *models_.at(models_.size() > 2 ? gpu + 1 : 1);
    }
    [[nodiscard]] std::span<const std::unique_ptr<DeviceModel>> gpu_models() const {
        return std::span(models_).subspan(1);
    }
    /// Of each GPU, over the first one's.
    [[nodiscard]] std::vector<double> gpu_speeds() const;

    /// How far this rank's GPUs favour wide tiles, for reals of this size: 1 for an H100.
    [[nodiscard]] double gpu_width_factor(std::size_t real_bytes = sizeof(double)) const;

    /// The pool of a GPU, or of the host with `no_gpu`.
    [[nodiscard]] MemoryPool& pool(int gpu) const { return memory_->pool(gpu); }
    void trim_pools() const { memory_->trim_pools(); }
    /// Once no call is under way, gives back the GPU memory that short calls would not need. Beside
    /// a pageable matrix's transfers, to allocate it again costs next to nothing.
    void return_gpu_memory_when_idle();

    /// For the graphs that are made from now on.
    void set_panel_method(PanelMethod method) { panel_method_ = method; }
    [[nodiscard]] PanelMethod panel_method() const { return panel_method_; }

    struct {
        std::atomic<double> flops = 0;
        std::atomic_flag told_of_native;
    } emulated;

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
    [[nodiscard]] Messages& messages() const { return *messages_; }
    [[nodiscard]] RankExecutor& executor() const { return *executor_; }
    /// It counts the tasks and messages that have no priority of their own.
    [[nodiscard]] unsigned take_turn() { return turns_++; }

private:
    void start();
    void compare_devices();
    /// The one that was asked for, unless the links among the node's ranks lose data. Collective.
    [[nodiscard]] GpuPath safe_gpu_path() const;
    void connect();
    void stop();
    [[nodiscard]] bool may_pause() const { return !resources_.joined; }

    EngineOptions options_;
    Communicator ranks_;
    std::optional<Topology> topology_;
    Resources resources_;
    Network network_;
    std::atomic<PanelMethod> panel_method_ = PanelMethod::automatic;
    ModelStore store_{model_directory()};
    std::vector<std::unique_ptr<DeviceModel>> models_;
    Recorder recorder_;
    std::unique_ptr<MemoryNodes> memory_;
    std::unique_ptr<Scheduler> scheduler_;
    std::unique_ptr<StarpuInstance> starpu_;
    std::unique_ptr<Workers> workers_;
    std::unique_ptr<Messages> messages_;
    std::unique_ptr<Devices> devices_;
    std::unique_ptr<RankExecutor> executor_;
    std::atomic<unsigned> turns_ = 0;
    bool traced_ = false;

    Mutex wake_mutex_;
    int wakers_ = 0;
    std::atomic<bool> returns_gpu_memory_ = false;
    std::optional<host_blas::OneThreadEverywhere> one_blas_thread_;
};

}  // namespace inlay
