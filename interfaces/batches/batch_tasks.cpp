// A task reaches an operand by its address, if it runs where that lies. Otherwise a task there
// packs the items side by side in a temporary, and unpacks them afterwards.

#include <cstring>
#include <mutex>

#include "codelets/batched/copy_items.hpp"
#include "interfaces/batches/batch_work.hpp"
#include "interfaces/call/call.hpp"
#include "interfaces/memory/staging.hpp"

namespace inlay::detail {
namespace {

using codelets::BatchWorker;
using codelets::Tally;
using Bytes = Tile<std::byte>;

/// The addresses of the items that a task cannot find by a stride.
class AddressTables {
public:
    RawItems items_of(const BatchOperand& operand, Range items) {
        const View& view = operand.first.view;
        RawItems found{{static_cast<std::byte*>(operand.address(items.begin)), view.rows, view.cols,
                        std::max<Index>(1, view.ld), view.layout == Layout::row_major},
                       items.size(),
                       operand.stride().value_or(0)};
        found.conjugated = view.conjugated;
        if (operand.stride()) return found;
        addresses_.reserve(Task::most_operands * items.size());  // so that no table moves
        found.table = found.table_on_host = addresses_.data() + addresses_.size();
        for (Index item = items.begin; item < items.end; ++item)
            addresses_.push_back(static_cast<std::byte*>(operand.address(item)));
        return found;
    }

    void upload([[maybe_unused]] gpu::Stream* stream,
                [[maybe_unused]] std::span<RawItems> operands) const {
        if constexpr (gpu::built_in) {
            if (stream == nullptr || addresses_.empty()) return;
            std::byte* const* const there = codelets::upload_table(*stream, addresses_);
            for (RawItems& items : operands) {
                if (items.table != nullptr) items.table = there + (items.table - addresses_.data());
            }
        }
    }

private:
    std::vector<std::byte*> addresses_;
};

/// An input that all items share is packed once.
Range distinct(const BatchOperand& operand, Range items) {
    return operand.stride() == 0 ? Range{items.begin, items.begin + 1} : items;
}

RawItems packed_items(const BatchOperand& operand, Index count, std::byte* data) {
    const View& view = operand.first.view;
    RawItems packed{
        {data, view.rows, view.cols, stored_shape(operand.first.shape(), view.layout).rows,
         view.layout == Layout::row_major},
        count,
        operand.stride() == 0 ? 0 : view.rows * view.cols};
    packed.conjugated = view.conjugated;
    return packed;
}

void pack_on_host(const BatchOperand& operand, Range items, std::byte* packed, bool back) {
    const View& view = operand.first.view;
    const auto entry = Index(view.entry_bytes);
    Shape stored = stored_shape(operand.first.shape(), view.layout);
    std::optional<Triangle> part = back ? operand.written : std::nullopt;
    if (part && view.layout == Layout::row_major) part = opposite(*part);
    if (!part && (stored.rows == view.ld || stored.cols == 1))
        stored = {stored.rows * stored.cols, 1};
    if (!part && stored.cols == 1 && operand.stride() == stored.rows) {
        stored.rows *= items.size();
        items.end = items.begin + 1;
    }
    for (Index item = items.begin; item < items.end; ++item) {
        auto* const callers = static_cast<std::byte*>(operand.address(item));
        for (Index line = 0; line < stored.cols; ++line, packed += stored.rows * entry) {
            const Index first = part == Triangle::lower ? line : 0;
            const Index end = part == Triangle::upper ? line + 1 : stored.rows;
            std::byte* const there = callers + (line * view.ld + first) * entry;
            std::byte* const here = packed + first * entry;
            std::memcpy(back ? there : here, back ? here : there, (end - first) * entry);
        }
    }
}

void pack_on_gpu(const BatchOperand& operand, Range items, std::byte* packed, bool back,
                 gpu::Stream* stream) {
    const auto as_floats = [floats = Index(operand.first.view.entry_bytes / sizeof(float))](
                               const RawItems& raw) {
        codelets::Items<float> words = (raw.like.row_major ? raw.transposed() : raw).as<float>();
        for (Index* entries : {&words.like.rows, &words.like.ld, &words.stride}) *entries *= floats;
        return words;
    };
    AddressTables tables;
    std::array sides{tables.items_of(operand, items), packed_items(operand, items.size(), packed)};
    tables.upload(stream, sides);
    BatchWorker{stream}(codelets::CopyItems<float>{}, as_floats(sides[back ? 1 : 0]),
                        as_floats(sides[back ? 0 : 1]));
}

class BatchTasks : public std::enable_shared_from_this<BatchTasks> {
public:
    BatchTasks(BatchPlan plan, BatchWork work, const BatchDivision& division)
        : plan_(std::move(plan)), work_(std::move(work)), division_(division) {}

    /// `inline_place` is where a call that runs inline does so.
    void submit(Graph& graph, std::optional<int> inline_place) {
        if (!plan_.has_work()) return;
        is_inline_ = inline_place.has_value();
        if (inline_place == no_gpu) {
            for (const Range items : cut_up({0, plan_.count()}, division_.of_cores.in_a_task))
                submit(graph, items, no_gpu);
            return;
        }
        const auto bounded = graph.with_workspace(std::size_t(division_.workspace) + (1 << 20));
        for (const Range items : cut_up(division_.of_cores.items, division_.of_cores.in_a_task))
            submit(graph, items, no_gpu);
        const int home = inline_place.value_or(division_.home);
        // Where two do not fit, the tasks take turns with one: a freed one may linger on the GPU.
        const Index largest = workspace_for({0, division_.of_gpus.in_a_task}, home);
        std::optional<Bytes> shared;
        if (home != no_gpu && division_.of_gpus.items.size() > division_.of_gpus.in_a_task &&
            2 * double(largest) > division_.workspace)
            shared = temporary(graph, largest, home);
        int turn = 0;
        for (const Range items : cut_up(division_.of_gpus.items, division_.of_gpus.in_a_task))
            submit(graph, items, home != no_gpu ? home : turn++ % graph.gpu_count(), shared);
    }

    [[nodiscard]] BatchStatus status() const {
        if (tally_.failed == 0) return {};
        return {Index(tally_.failed), Tally::item_in(tally_.first_failed),
                Tally::info_in(tally_.first_failed)};
    }

private:
    [[nodiscard]] bool has_tally() const {
        return work_.has_status || work_.needs.refusal != nullptr;
    }
    [[nodiscard]] Index workspace_for(Range items, int gpu) const {
        constexpr Index for_alignment = 16 * BatchWorker::alignment;
        const Index each = gpu == no_gpu ? work_.needs.core_workspace : work_.needs.gpu_workspace;
        return each == 0 ? 0 : each * items.size() + for_alignment;
    }
    static bool is_packed(const BatchOperand& operand, int gpu) {
        return operand.item_bytes() > 0 && operand.first.home.gpu != gpu;
    }

    static Bytes temporary(Graph& graph, Index bytes, int gpu) {
        return graph.temporary<std::byte>(graph.rank(), {bytes, 1}, Layout::column_major, gpu);
    }

    void submit(Graph& graph, Range items, int gpu, const std::optional<Bytes>& workspace = {}) {
        std::vector<Operand> tiles;
        const auto add_tile = [&](Index bytes, Mode mode) {
            Bytes tile = temporary(graph, bytes, gpu);
            if (bytes > 0) tiles.push_back({tile.buffer, tile.window, mode});
            return tile;
        };
        std::vector<std::pair<const BatchOperand*, Bytes>> outputs;
        for (const BatchOperand& operand : plan_.operands()) {
            if (!is_packed(operand, gpu)) continue;
            const Range its = distinct(operand, items);
            const Bytes tile = add_tile(operand.item_bytes() * its.size(),
                                        operand.unread ? Mode::write : operand.first.mode);
            if (!operand.unread) pack(graph, operand, its, write(tile));
            if (operand.is_written()) outputs.emplace_back(&operand, tile);
        }
        const Bytes tally = add_tile(gpu != no_gpu && has_tally() ? sizeof(Tally) : 0, Mode::write);
        if (workspace)
            tiles.push_back({workspace->buffer, workspace->window, Mode::write});
        else if (gpu != no_gpu)
            add_tile(workspace_for(items, gpu), Mode::write);
        {
            const auto there = graph.with_placement(Placement::on_gpu(gpu));
            graph.submit(work_.task_name,
                         std::bind_front(&BatchTasks::run, shared_from_this(), items, gpu),
                         gpu != no_gpu, division_.cost(items.size(), gpu), std::move(tiles));
        }
        for (const auto& [operand, tile] : outputs) pack(graph, *operand, items, read(tile));
        graph.on_host(read(tally), [self = shared_from_this()](Block<const std::byte> bytes) {
            self->count_in(*bytes.as<const Tally>().data);
        });
    }

    /// Or unpacks, if it reads the tile.
    template <Mode M>
    void pack(Graph& graph, const BatchOperand& operand, Range items,
              const Access<std::byte, M>& packed) {
        constexpr bool back = M == Mode::read;
        const auto ahead = graph.with_priority(Priority{.level = 1 << 30, .urgent = true});
        if (operand.first.on_gpu()) {
            const auto there = graph.with_placement(Placement::on_gpu(operand.first.home.gpu));
            const auto body = [self = shared_from_this(), &operand, items](const RawBlock* tile,
                                                                           gpu::Stream* stream) {
                pack_on_gpu(operand, items, tile->data, back, stream);
            };
            return graph.submit("batched_copy", body, true,
                                {.bytes = 2 * packed.tile.shape().entries()},
                                {{packed.tile.buffer, packed.tile.window, M}});
        }
        const auto copy = [self = shared_from_this(), &operand, items](auto tile) {
            pack_on_host(operand, items, const_cast<std::byte*>(tile.data), back);
        };
        is_inline_ ? graph.on_host(packed, copy) : on_a_core(graph, packed, copy);
    }

    void run(Range items, int gpu, const RawBlock* tiles, gpu::Stream* stream) {
        AddressTables tables;
        std::vector<RawItems> operands;
        operands.reserve(plan_.operands().size());
        for (const BatchOperand& operand : plan_.operands()) {
            operands.push_back(is_packed(operand, gpu)
                                   ? packed_items(operand, items.size(), (tiles++)->data)
                                   : tables.items_of(operand, items));
        }
        tables.upload(stream, operands);
        const auto bytes = std::size_t(workspace_for(items, gpu));
        BatchWorker on{stream, {nullptr, operands.back().as<Index>(), items.begin}};
        if (gpu == no_gpu) {
            Tally tally{};
            std::vector<std::byte> workspace(bytes);
            on.report.tally = &tally;
            on.workspace = workspace;
            work_.run(on, operands.data());
            return count_in(tally);
        }
        if (has_tally()) {
            on.report.tally = (tiles++)->as<Tally>().data;
            if (stream == nullptr) *on.report.tally = {};
            if (stream != nullptr)
                gpu::clear(*stream, on.report.tally, sizeof(Tally), sizeof(Tally), 1);
        }
        if (bytes > 0) on.workspace = {tiles->data, bytes};
        work_.run(on, operands.data());
    }

    void count_in(const Tally& of_task) {
        if (of_task.first_refused != 0)
            fail(Fault::task, "item {} {}", Tally::item_in(of_task.first_refused),
                 work_.needs.refusal);
        if (of_task.failed == 0) return;
        const std::scoped_lock lock(mutex_);
        tally_.failed += of_task.failed;
        tally_.first_failed = std::max(tally_.first_failed, of_task.first_failed);
    }

    BatchPlan plan_;
    BatchWork work_;
    BatchDivision division_;
    bool is_inline_ = false;
    std::mutex mutex_;
    Tally tally_{};
};

/// A call that would use the cores and a GPU, or the cores on a GPU's data, needs the workers.
std::optional<Effort> effort_of_batch(const BatchPlan& plan, const BatchDivision& division,
                                      std::span<const BatchPlan::Use> uses) {
    const bool resident = division.home != no_gpu;
    if (!plan.has_work() || !(resident ? division.of_cores : division.of_gpus).items.empty())
        return {};
    const Cost cost = division.cost(plan.count(), division.home);
    Effort effort{cost.flops / cost.efficiency + tuning::flops_in_a_byte * cost.bytes,
                  resident && division.host_bytes <= tuning::most_inline_host_bytes};
    for (const BatchPlan::Use& use : uses) effort.lists.push_back(use.addresses);
    return effort;
}

}  // namespace

Future<BatchStatus> start_batch(const Runtime& runtime, const char* routine, BatchPlan plan,
                                BatchWork work) {
    const BatchDivision division(usable_session(runtime)->engine, plan, work, std::fegetround());
    const bool as_singles =
        plan.has_work() && work.single && (division.needs_singles || division.prefers_singles);
    if (!as_singles) plan.drop_unread_inputs();
    const std::vector<BatchPlan::Use> uses = plan.checked_uses();
    if (as_singles) return start_singles(runtime, plan, work);
    require(!plan.has_work() || !division.needs_singles,
            "its operands must be on one GPU and rounded to nearest, or there must be CPU workers");

    // The first items stand for all, in whether the caller's stream may be writing them.
    Call::Arguments first_items;
    for (const BatchOperand& operand : plan.operands()) {
        if (plan.has_work()) first_items.push_back(operand.first);
    }
    return Call::make(runtime, routine, std::move(first_items), [&](Call& call) {
        call.use_math(work.math);
        for (std::size_t i = 0; i < call.arguments().size(); ++i) {
            if (plan.operands()[i].unread) call.leaves_unread(i, true);
        }
        call.plan(effort_of_batch(plan, division, uses), [&](const Target&) {
            return Plan{.tilings = {}, .workspace = division.workspace};
        });
        call.agree();
        for (const auto& [addresses, mode] : uses) call.uses_by_address(addresses, mode);
        const auto tasks = std::make_shared<BatchTasks>(std::move(plan), std::move(work), division);
        return Future<BatchStatus>(call.start([tasks, place = call.inline_place()](Graph& graph) {
            tasks->submit(graph, place);
        }),
                                   [tasks] { return tasks->status(); });
    });
}

void rethrow_from_batch(const char* routine) {
    try {
        throw;
    } catch (const SharedError&) {
        throw;
    } catch (...) {
        const Error error = current_error();
        fail(error.fault(), "{}: {}", routine, error.what());
    }
}

}  // namespace inlay::detail
