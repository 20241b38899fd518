#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "inlay/codelet.hpp"
#include "inlay/policy.hpp"
#include "runtime/base/sequence.hpp"

namespace inlay {

/// A task's place in the graph of one rank.
struct GraphNode {
    Index id = 0;
    sched::Summary summary;
    std::vector<Index> predecessors;
    std::vector<sched::Summary> successors;
    bool awaited = false;
    bool reads_a_message = false;
};

/// The tasks that last used a buffer.
struct LastUsers {
    std::shared_ptr<GraphNode> writer;
    std::vector<std::shared_ptr<GraphNode>> readers;
    bool received = false;  ///< Its entries came from another rank.
};

/// "host" for `no_gpu`, or as "GPU 0".
std::string memory_name(int gpu);
/// As "host to GPU 0".
std::string link_name(int from_gpu, int to_gpu);

/// What a task asks for, whichever machine runs it.
struct Work {
    struct Use {
        Index data = 0;
        std::size_t bytes = 0;
        std::pair<Index, Index> tile{-1, -1};
        Mode mode = Mode::read;
        sched::Memory found_in{};  ///< A GPU that had it when the task became ready.
    };
    Cost cost;
    bool has_gpu_body = true;
    int priority = 0;
    bool urgent = false;
    std::vector<Use> uses;
    bool may_use_cores = true;
    int cores = 1;  ///< That share it.
};

/// What one rank did. Times are seconds.
struct Timeline {
    struct Run {
        Index id = 0;
        std::string kind{};
        Index tile_row = -1;
        Index tile_col = -1;
        std::vector<Index> predecessors{};
        bool reads_a_message = false;
        int worker = 0;
        double ready = 0;
        double taken = 0;  ///< By its worker, which then waits for the operands.
        double start = 0;
        double end = 0;
        double flops = 0;
        double predicted = 0;
        double alone = 0;     ///< Its time as the models see it; 0 if it shared a GPU.
        double quickest = 0;  ///< Predicted, on its best kind of worker.
        /// How long it would keep a core to itself, and then a GPU of each of the engine's models.
        std::vector<double> occupancy{};
        std::optional<Work> work{};  ///< A crew's helpers have none.
    };
    struct Transfer {
        std::string route;
        double start = 0;
        double end = 0;
        double bytes = 0;
    };
    /// A policy's own.
    struct Mark {
        std::string name;
        double time = 0;
        bool is_counter = false;
        double value = 0;
    };
    /// A thread waited for these before it went on. It shares the tasks' numbers.
    struct Wait {
        Index id = 0;
        std::vector<Index> predecessors;
    };
    std::vector<std::string> workers;
    std::vector<std::string> devices;  ///< Of each worker: its core or its GPU.
    std::vector<std::string> models;   ///< Of each worker, if its times were measured.
    std::vector<Run> runs;
    std::vector<Transfer> transfers;
    std::vector<Wait> waits;
    std::vector<Mark> marks;
    std::map<std::pair<int, int>, double> moved;  ///< Bytes from one memory to another.
    std::map<int, Index> evictions;               ///< From each GPU.
};

/// Keeps the timeline between `start` and `stop`.
class Recorder {
public:
    static constexpr std::size_t most_runs = 500'000;

    /// Forgets what it had. Times count from `origin`.
    void start(double origin = now());
    void stop() { recording_ = false; }
    [[nodiscard]] bool recording() const { return recording_; }
    [[nodiscard]] Timeline timeline() const;

    /// Finds the task's dependencies, as StarPU does, from the order of accesses.
    std::shared_ptr<GraphNode> link(const sched::Summary& summary,
                                    const std::vector<std::pair<LastUsers*, Mode>>& operands,
                                    const Sequence& graph);
    /// The graph will end only after the tasks that last used the buffer in a conflicting way.
    void follow(const Sequence& graph, const LastUsers& buffer, Mode mode);
    /// The graph has been waited for, so whatever is submitted next comes after it.
    void note_wait(const Sequence& graph);
    [[nodiscard]] std::vector<sched::Summary> successors(const GraphNode& node) const;

    void note_task(const GraphNode& node, Timeline::Run run);
    /// StarPU does not say when a copy ends, so `seconds` is from the bus's rate.
    void note_copy(int from_gpu, int to_gpu, std::size_t bytes, double seconds);
    void note_message(int partner, std::size_t bytes);
    void note_mark(std::string_view name, std::optional<double> counted);
    /// A copy that a GPU frees has been evicted, unless its buffer was discarded first.
    void note_discarded(int gpu, std::uintptr_t address);
    void note_freed(int gpu, std::uintptr_t address);

private:
    void follow_last_wait(std::vector<Index>& predecessors) const;

    mutable std::mutex mutex_;
    std::atomic<bool> recording_ = false;
    double origin_ = 0;
    Index next_id_ = 0;
    Timeline timeline_;
    std::set<std::pair<int, std::uintptr_t>> discarded_;
    /// Of each graph, by their numbers, the tasks that none of its others waits for.
    std::map<const Sequence*, std::map<Index, std::shared_ptr<GraphNode>>> ends_;
};

}  // namespace inlay
