#pragma once
// From the description of a routine whose operands are batches to a call. Regular batches are
// matrices with an item in each column; others are lists. Such a description has the members of the
// routine for single matrices, which it names as `Single`, and
//
//   check_storage()   throws for items that are stored as its tasks cannot take them
//   submit()          one task, for the items in its operands' tiles
//   submit_list()     one task, for the items at the addresses that a function gives

#include "algorithms/common/movement.hpp"
#include "interfaces/batches/batch_plan.hpp"
#include "interfaces/call/start.hpp"
#include "interfaces/memory/staging.hpp"
#include "runtime/base/float_mode.hpp"

namespace inlay::routines {

/// Some items of a batch.
template <class T>
struct Items {
    Block<T> like;  ///< It has no address.
    bool conjugated;
    Tile<T> tile{};  ///< With one in each column, or one that all share. A list has none.
};

template <class Routine, class = std::make_index_sequence<Routine::operands.size()>>
class BatchCall;

template <class Routine, std::size_t... Operand>
class BatchCall<Routine, std::index_sequence<Operand...>> {
public:
    using Batches = std::array<detail::BatchView, sizeof...(Operand)>;
    static_assert((Routine::operands[Operand].is_batch && ...));

    static Future<> start(const Runtime& runtime, const Routine& routine, const Batches& batches) {
        const RoundingScope no_traps(std::fegetround());
        const Engine& engine = detail::usable_session(runtime)->engine;
        BatchCall made(engine, routine, batches);
        const detail::BatchPlan& plan = *made.plan_;
        if (plan.count() == 1) {
            return routines::start<typename Routine::Single>(runtime, routine,
                                                             {plan.first_items()[Operand].view...});
        }
        made.drop_unread_inputs();
        made.chunk_ = plan.items_per_task(engine);
        if (const auto matrices = plan.as_matrices()) {
            return Call::make(runtime, Routine::name, *matrices,
                              [&](Call& call) { return made.prepare_regular(call); });
        }
        // The first items stand for all, in whether the caller's stream may be writing them.
        return Call::make(runtime, Routine::name,
                          plan.count() > 0 ? plan.first_items() : Call::Arguments{},
                          [&](Call& call) { return made.prepare_lists(call); });
    }

private:
    template <std::size_t Of>
    using Entry = decltype(Routine::operands)::template Entry<Of>;

    BatchCall(const Engine& engine, const Routine& routine, const Batches& batches)
        : routine_(routine) {
        try {
            Call::Arguments first{{Routine::operands[Operand].name, batches[Operand].first,
                                   Routine::operands[Operand].mode}...};
            plan_ = std::make_shared<detail::BatchPlan>(engine, std::move(first), batches);
            routine.check_storage(items<Operand>()...);
            routine.check(plan_->first_items()[Operand].info()...);
        } catch (...) {
            const Error error = current_error();
            fail(error.fault(), "{}: {}", Routine::name, error.what());
        }
    }

    void drop_unread_inputs() {
        for (const std::size_t operand : {Operand...}) {
            if (Routine::operands[operand].mode == Mode::read && routine_.unread()[operand])
                plan_->leave_unread(operand);
        }
    }

    Future<> prepare_regular(Call& call) const {
        declare_parameters(call, routine_);
        note_unread_operands(call, routine_);
        const double flops =
            double(plan_->count()) * routine_.flops(plan_->first_items()[Operand].shape()...);
        const Tiling tiling{.tile = {uncut, chunk_}, .insist = true, .exact = true};
        call.plan({{flops}},
                  [&](const Target&) { return Plan{std::vector(sizeof...(Operand), tiling)}; });
        const std::tuple tiled{call.tiled<Entry<Operand>>(call.arguments()[Operand], tiling)...};
        return Future<>(call.start([*this, tiled](Graph& graph) {
            for (const Range chunk : chunks_of(chunk_)) {
                const auto part = [&](const auto& all) {
                    return window_on(all, all.all_rows(), all.cols() == 1 ? Range{0, 1} : chunk);
                };
                routine_.submit(graph, items<Operand>(part(std::get<Operand>(tiled)))...);
            }
        }));
    }

    Future<> prepare_lists(Call& call) const {
        const int gpu = plan_->first_items().back().home.gpu;
        require(gpu == no_gpu || call.rounding() == FE_TONEAREST,
                "a list of matrices on a GPU can only be rounded to nearest");
        declare_parameters(call, routine_);
        call.uses_by_address(plan_->check_as_lists());
        return Future<>(call.start([*this, gpu](Graph& graph) {
            if (gpu == no_gpu && graph.has_gpus()) return submit_packed(graph);
            const auto there = graph.with_placement(Placement::on_gpu(gpu));
            // Each task that runs holds its items' addresses.
            const Index most_listed = gpu == no_gpu ? 1 << 12 : 1 << 18;
            for (const Range chunk : chunks_of(std::min(chunk_, most_listed))) {
                routine_.submit_list(graph, items<Operand>()..., chunk.size(),
                                     [plan = plan_, chunk] { return plan->addresses(chunk); });
            }
        }));
    }

    /// A GPU cannot follow the host's pointers, so the cores pack the items side by side.
    void submit_packed(Graph& graph) const {
        for (const Range chunk : chunks_of(chunk_)) {
            const std::tuple packed{pack<Operand>(graph, chunk)...};
            routine_.submit(graph, std::get<Operand>(packed)...);
            (unpack<Operand>(graph, chunk, std::get<Operand>(packed)), ...);
        }
    }

    template <std::size_t Of, class T = Entry<Of>>
    Items<T> pack(Graph& graph, Range chunk) const {
        const Block<T> like = items<Of>().like;
        Items<T> packed = items<Of>(graph.temporary<T>(
            graph.rank(), {like.rows * like.cols, chunk.size()}, Layout::column_major));
        packed.like.ld = like.row_major ? like.cols : like.rows;
        if (routine_.unread()[Of]) return packed;
        detail::on_a_core(
            graph, write(packed.tile), [=, plan = plan_, dense = packed.like](Block<T> all) {
                for (Index i = 0; i < all.cols; ++i)
                    copy_item(like, plan->address(Of, chunk.begin + i), dense, &all(0, i));
            });
        return packed;
    }

    template <std::size_t Of, class T>
    void unpack(Graph& graph, Range chunk, const Items<T>& packed) const {
        if (Routine::operands[Of].mode == Mode::read) return;
        const Block<T> like = items<Of>().like;
        detail::on_a_core(
            graph, read(packed.tile), [=, plan = plan_, dense = packed.like](Block<const T> all) {
                for (Index i = 0; i < all.cols; ++i)
                    copy_item(dense, &all(0, i), like, plan->address(Of, chunk.begin + i));
            });
    }

    template <class T>
    static void copy_item(Block<T> from, const void* source, Block<T> to, void* target) {
        if (to.row_major) return copy_item(from.transposed(), source, to.transposed(), target);
        for (Index col = 0; col < to.cols; ++col) {
            std::copy_n(static_cast<const T*>(source) + col * from.ld, to.rows,
                        static_cast<T*>(target) + col * to.ld);
        }
    }

    template <std::size_t Of>
    [[nodiscard]] Items<Entry<Of>> items(Tile<Entry<Of>> tile = {}) const {
        const detail::View& view = plan_->first_items()[Of].view;
        const bool by_rows = view.layout == Layout::row_major;
        return {{nullptr, view.rows, view.cols, std::max<Index>(1, view.ld), by_rows},
                view.conjugated,
                std::move(tile)};
    }

    [[nodiscard]] std::vector<Range> chunks_of(Index length) const {
        return cut_up({0, plan_->count()}, length);
    }

    Routine routine_;
    std::shared_ptr<detail::BatchPlan> plan_;
    Index chunk_ = 0;
};

}  // namespace inlay::routines
