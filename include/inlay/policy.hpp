#pragma once
// A scheduling policy. Its hooks are called one at a time, so it needs no locks. Times are seconds.

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "inlay/types.hpp"

namespace inlay::sched {

struct Worker {
    std::optional<int> gpu;  ///< Empty for a core.
    /// It drives its GPU's high-priority stream, and takes the urgent tasks and no others.
    bool urgent = false;
};

struct Summary {
    std::string_view kind;  ///< The codelet's name.
    /// Of the tile that it writes, among its matrix's tiles; -1 for a temporary.
    Index tile_row = -1;
    Index tile_col = -1;
    int priority = 0;  ///< Higher is nearer the critical path.
    bool urgent = false;
};

/// A task whose inputs are complete. It lives until `finished` returns.
class Task : public Summary {
public:
    /// Those of the tasks submitted so far that wait for this one.
    [[nodiscard]] virtual std::vector<Summary> successors() const = 0;
    [[nodiscard]] virtual bool has_successors() const = 0;  ///< Cheaper than the list.
    [[nodiscard]] virtual bool can_run(int worker) const = 0;
    /// From the models. Infinite where it cannot run.
    [[nodiscard]] virtual double seconds(int worker) const = 0;
    /// To bring the operands that the worker lacks.
    [[nodiscard]] virtual double transfer_seconds(int worker) const = 0;
    /// The GPU that its main operand was dealt to.
    [[nodiscard]] virtual std::optional<int> home_gpu() const = 0;
    /// Starts those transfers now.
    virtual void prefetch(int worker) = 0;

protected:
    ~Task() = default;
};

class Machine {
public:
    [[nodiscard]] virtual const std::vector<Worker>& workers() const = 0;
    /// Until the tasks that the worker has been given should end.
    [[nodiscard]] virtual double free_in(int worker) const = 0;
    /// From --sched-opt key=value. Ask in the constructor: a key that nobody asks for is an error.
    [[nodiscard]] virtual std::string option(const std::string& key,
                                             const std::string& fallback) const = 0;

protected:
    ~Machine() = default;
};

/// Its constructor takes a `const Machine&`, which outlives it.
class Policy {
public:
    virtual ~Policy() = default;
    virtual void ready(Task& task) = 0;
    /// A ready task that the worker can run, or null. After null it is asked again when a task
    /// becomes ready, starts or ends.
    virtual Task* idle(int worker) = 0;
    virtual void finished(Task& /*task*/, int /*worker*/) {}
};

}  // namespace inlay::sched

/// Makes a shared library a plug-in. The name holds the version of this interface.
#define INLAY_POLICY(Class)                                                              \
    extern "C" [[gnu::visibility("default")]] inlay::sched::Policy* inlay_make_policy_1( \
        const inlay::sched::Machine& machine) {                                          \
        return new Class(machine);                                                       \
    }
