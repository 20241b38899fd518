#pragma once
// A scheduling policy. Its hooks are called one at a time, so it needs no locks. Times are seconds.

#include <algorithm>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "inlay/codelet.hpp"

namespace inlay::sched {

/// A GPU's number, or `host`.
using Memory = std::optional<int>;
/// The memory of the cores.
inline constexpr Memory host{};

/// A core, or one stream of a GPU.
struct Worker {
    Memory gpu;  ///< Empty for a core.
    /// It drives its GPU's high-priority stream, and takes the urgent tasks and no others.
    bool urgent = false;
};

/// A tile or a temporary. It lives at least as long as the tasks that use it.
class Data {
public:
    [[nodiscard]] virtual Index id() const = 0;           ///< No other ever has the same.
    [[nodiscard]] virtual std::size_t bytes() const = 0;  ///< Its size.
    /// Whether `memory` has a current copy. Copies come and go while the policy runs, so this and
    /// on_its_way_to() may be a moment out of date.
    [[nodiscard]] virtual bool valid_in(Memory memory) const = 0;
    /// Whether a copy to `memory` has been asked for.
    [[nodiscard]] virtual bool on_its_way_to(Memory memory) const = 0;

protected:
    ~Data() = default;
};

/// One operand of a task.
struct Use {
    const Data* data = nullptr;  ///< Never null in a task's operands.
    Mode mode = Mode::read;      ///< With `write`, the old entries are not fetched.
};

/// What is known of a task that may not be at hand.
struct Summary {
    std::string_view kind;  ///< The codelet's name.
    /// Of the tile that it writes, among its matrix's tiles; -1 for a temporary.
    Index tile_row = -1;
    Index tile_col = -1;  ///< That tile's column.
    int priority = 0;     ///< Higher is nearer the critical path.
    bool urgent = false;  ///< Whether a GPU runs it on its urgent stream.
};

/// It lives from `submitted` until `finished` returns.
class Task : public Summary {
public:
    /// Those of the tasks submitted so far that wait for this one.
    [[nodiscard]] virtual std::vector<Summary> successors() const = 0;
    [[nodiscard]] virtual bool has_successors() const = 0;  ///< Cheaper than the list.
    /// Whether the policy may give it to this worker.
    [[nodiscard]] virtual bool can_run(int worker) const = 0;
    /// From the models. Infinite where it cannot run.
    [[nodiscard]] virtual double seconds(int worker) const = 0;
    /// To bring the operands that the worker lacks.
    [[nodiscard]] virtual double transfer_seconds(int worker) const = 0;
    /// The GPU that its main operand was dealt to.
    [[nodiscard]] virtual std::optional<int> home_gpu() const = 0;
    /// Starts those transfers when the link is idle, as far as there is room. Only the first call
    /// counts. This and the other ways to fetch do nothing unless the task is ready and not taken.
    virtual void prefetch(int worker) = 0;

    /// Its number in traces. A task's is higher than its predecessors'.
    [[nodiscard]] virtual Index id() const = 0;
    /// The numbers of what it waits for. Any that is not a live task's has ended.
    [[nodiscard]] virtual std::span<const Index> predecessors() const = 0;
    [[nodiscard]] virtual std::span<const Use> operands() const = 0;  ///< Each once.
    /// As prefetch(), for `data`, which is one of operands(). It may be called many times.
    virtual void prefetch_operand(const Data& data, int worker) = 0;
    /// Starts the transfers now, evicts to make room, and keeps the copies until the task has run.
    /// From then on, only the workers that share this one's memory can run it.
    virtual void reserve(int worker) = 0;

protected:
    ~Task() = default;
};

/// The workers and memories that a policy places tasks on.
class Machine {
public:
    /// This rank's. A worker's number is its place here.
    [[nodiscard]] virtual const std::vector<Worker>& workers() const = 0;
    /// Until the tasks that the worker has been given should end.
    [[nodiscard]] virtual double free_in(int worker) const = 0;
    /// The value that `--sched-opt` gave to `key`, or else `fallback`. Ask in the constructor: a
    /// key that nobody asks for is an error.
    [[nodiscard]] virtual std::string option(const std::string& key,
                                             const std::string& fallback) const = 0;

    /// This rank's GPUs.
    [[nodiscard]] virtual int gpu_count() const = 0;
    /// The bytes that `memory` can hold. The host's is the largest size_t.
    [[nodiscard]] virtual std::size_t capacity(Memory memory) const = 0;
    /// The bytes that are taken in `memory`.
    [[nodiscard]] virtual std::size_t used(Memory memory) const = 0;
    /// Bytes a second between the memories `from` and `to`, when nothing else moves.
    [[nodiscard]] virtual double link_rate(Memory from, Memory to) const = 0;
    /// The most tasks of one call that are submitted and not finished.
    [[nodiscard]] virtual Index window() const = 0;
    /// Puts this moment in the trace with `text`, if there is a trace.
    virtual void mark(std::string_view text) const = 0;
    /// Puts a new `value` of `counter` in the trace, if there is one.
    virtual void count(std::string_view counter, double value) const = 0;
    /// Of a core, among the NUMA nodes that this rank's cores are in, from 0. For a GPU it is 0.
    [[nodiscard]] virtual int numa_node(int worker) const = 0;

    /// The first worker of its kind: of the cores, or of its GPU's urgent or other streams.
    /// Workers of one kind can run the same tasks in the same time.
    [[nodiscard]] int first_like(int worker) const {
        const std::vector<Worker>& all = workers();
        int first = 0;
        while (all[first].gpu != all[worker].gpu || all[first].urgent != all[worker].urgent)
            ++first;
        return first;
    }

protected:
    ~Machine() = default;
};

/// What a plug-in derives from. Its constructor takes a `const Machine&`, which outlives it. If a
/// hook throws or returns what it must not, the call fails.
class Policy {
public:
    virtual ~Policy() = default;
    /// The inputs of `task` are complete.
    virtual void ready(Task& task) = 0;
    /// A ready task that the worker can run, or null. After null it is asked again when a task
    /// becomes ready, starts or ends.
    virtual Task* idle(int worker) = 0;
    /// The worker has run the task. Its successors may have become ready just before.
    virtual void finished(Task& /*task*/, int /*worker*/) {}

    /// A task joins the graph. It is called before ready(), and after it has been called for the
    /// task's predecessors.
    virtual void submitted(Task& /*task*/) {}
    /// The GPU has no room for an operand of a task that it has taken or reserved. Returns the
    /// candidate that is to leave, or null to let StarPU choose. There is at least one, and the
    /// first was used longest ago. Their addresses hold during this call only.
    virtual const Data* victim(int /*gpu*/, std::span<const Data* const> /*candidates*/) {
        return nullptr;
    }
};

}  // namespace inlay::sched

/// Makes a shared library a plug-in, whose policy is `Class`. The name that it defines holds the
/// version of this interface.
#define INLAY_POLICY(Class)                                                              \
    extern "C" [[gnu::visibility("default")]] inlay::sched::Policy* inlay_make_policy_2( \
        const inlay::sched::Machine& machine) {                                          \
        return new Class(machine);                                                       \
    }
