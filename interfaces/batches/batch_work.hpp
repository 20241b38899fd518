#pragma once

#include <functional>

#include "codelets/batched/items.hpp"
#include "interfaces/batches/batch_plan.hpp"

namespace inlay::detail {

/// What a routine asks of the tasks that take its items.
struct BatchNeeds {
    /// The share of GEMM's rate that large items reach, until the models have learned it.
    double on_a_core = 0.5;
    double on_a_gpu = 0.25;    ///< 0 if these items are for cores alone.
    bool spans_gpu = false;    ///< Otherwise an item keeps to one multiprocessor.
    double single_steps = 1;   ///< For each column, of an ordinary call on a GPU.
    Index core_workspace = 0;  ///< Bytes for each item.
    Index gpu_workspace = 0;
    const char* refusal = nullptr;  ///< What is said of an item that is refused.
};

/// Its strides count the operand's own entries.
using RawItems = codelets::Items<std::byte>;

/// A routine on a batch, with its types erased.
struct BatchWork {
    const char* task_name;
    double flops;  ///< Of an item.
    BatchNeeds needs;
    bool has_status;
    Math math = Math::exact;
    std::function<void(const codelets::BatchWorker&, const RawItems* operands)> run;
    /// Starts the routine on one item. The result waits, and gives its info. A routine that only
    /// takes batches has none.
    std::function<std::function<Index()>(const Runtime&, std::span<const View> operands)> single{};
};

/// Who does which items.
class BatchDivision {
public:
    struct Share {
        Range items;
        Index in_a_task = 1;
    };

    BatchDivision(const Engine& engine, const BatchPlan& plan, const BatchWork& work, int rounding);

    /// Of a task with so many items, on this GPU or with `no_gpu` on a core.
    [[nodiscard]] Cost cost(Index items, int gpu) const;

    int home = no_gpu;           ///< The GPU that has some of the operands.
    bool needs_singles = false;  ///< No task could reach all of them.
    bool prefers_singles = false;
    double host_bytes = 0;
    Share of_cores;
    Share of_gpus;         ///< Of `home` alone, if there is one.
    double workspace = 0;  ///< Bytes of temporaries under way at once.

private:
    void share_host_items(const Engine& engine);
    [[nodiscard]] double seconds_on_a_gpu(const Engine& engine, Index items) const;
    [[nodiscard]] bool gpu_prefers_singles(const Engine& engine) const;

    const char* task_name_;
    BatchNeeds needs_;
    Index count_;
    double order_;
    Cost item_;
    double moved_bytes_ = 0;  // of an item, to a GPU and back
    double core_seconds_ = 0;
};

/// As tasks that each take many items, or where that is slower as one call for each.
Future<BatchStatus> start_batch(const Runtime& runtime, const char* routine, BatchPlan plan,
                                BatchWork work);
Future<BatchStatus> start_singles(const Runtime& runtime, const BatchPlan& plan,
                                  const BatchWork& work);
/// Throws the current error again, with the routine's name if it lacks that.
[[noreturn]] void rethrow_from_batch(const char* routine);

}  // namespace inlay::detail
