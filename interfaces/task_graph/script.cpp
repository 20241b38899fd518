#include "interfaces/task_graph/script.hpp"

#include "algorithms/common/tile_copies.hpp"

namespace inlay::detail {
namespace {

class Replay {
public:
    Replay(Call& call, Script script) : script_(std::move(script)) {
        for (std::size_t i = 0; i < script_.matrices.size(); ++i) {
            const Index size = script_.matrices[i].size;
            const auto matrix = call.tiled<std::byte>(
                call.arguments()[i], {.tile = {size, size}, .insist = true, .exact = true});
            stores_.push_back(matrix.store());
            matrices_.push_back({matrix, matrix.row_strips(), matrix.col_strips()});
        }
    }

    void submit(Graph& graph) {
        for (const Script::Step& step : script_.steps) {
            if (const auto* task = std::get_if<Script::Task>(&step.work)) {
                for (const Script::Use& use : task->uses)
                    copies_.expect_read(name_of(use), tile_of(use), rank_of(*task));
            }
            note_writes(step);
        }
        copies_.rewind();
        for (Script::Step& step : script_.steps) {
            const auto priority = graph.with_priority(
                step.priority ? std::optional(Priority{*step.priority}) : std::nullopt);
            const auto users =
                graph.with_users_code(std::holds_alternative<Script::Task>(step.work));
            visit_step(
                step, [&](Script::Task& task) { submit_task(graph, task); },
                [&](const Script::Routine& routine) { routine.submit(graph, stores_); });
            note_writes(step);
        }
    }

private:
    struct Tiled {
        TiledMatrix<std::byte> matrix;
        std::vector<Strip> rows;
        std::vector<Strip> cols;
    };

    static TileCopies::Name name_of(const Script::Use& use) {
        return {use.matrix, use.row, use.col};
    }
    [[nodiscard]] TileCopies::AnyTile tile_of(const Script::Use& use) const {
        const Tiled& tiled = matrices_[use.matrix];
        return tiled.matrix.tile(tiled.rows[use.row], tiled.cols[use.col]);
    }
    [[nodiscard]] int rank_of(const Script::Task& task) const {
        const auto output = std::ranges::find_if(task.uses, is_written);
        return tile_of(output == task.uses.end() ? task.uses.front() : *output).rank;
    }

    void submit_task(Graph& graph, Script::Task& task) {
        const int rank = rank_of(task);
        std::vector<Operand> operands;
        for (const Script::Use& use : task.uses) {
            const auto tile = copies_.bring(graph, name_of(use), tile_of(use),
                                            script_.matrices[use.matrix].view.entry_bytes, rank);
            operands.push_back({tile.buffer, tile.window, use.mode});
        }
        if (rank != graph.rank()) return;
        graph.submit(task.name, std::move(task.body), task.has_gpu_body, task.cost,
                     std::move(operands));
    }

    void note_writes(const Script::Step& step) {
        for (const Script::Use& use : uses_of(script_, step)) {
            if (is_written(use)) copies_.note_write(name_of(use));
        }
    }

    Script script_;
    Stores stores_;
    std::vector<Tiled> matrices_;
    TileCopies copies_;
};

}  // namespace

std::vector<Script::Use> uses_of(const Script& script, const Script::Step& step) {
    if (const auto* task = std::get_if<Script::Task>(&step.work)) return task->uses;
    const Script::Routine& routine = *std::get<SharedRoutine>(step.work);
    std::vector<Script::Use> uses;
    for (std::size_t i = 0; i < routine.parts.size(); ++i) {
        const Part& part = routine.parts[i];
        const Mode role = routine.roles[i].mode;
        if (routine.unread[i] && role == Mode::read) continue;
        const Mode mode = routine.unread[i] ? Mode::write : role;
        const Index size = script.matrices[part.matrix].size;
        for (Index col = part.cols.begin / size; col * size < part.cols.end; ++col) {
            for (Index row = part.rows.begin / size; row * size < part.rows.end; ++row)
                uses.push_back({part.matrix, row, col, mode, part.identity});
        }
    }
    return uses;
}

std::function<void(Graph&)> tile_script(Call& call, Script script) {
    return std::bind_front(&Replay::submit, std::make_shared<Replay>(call, std::move(script)));
}

}  // namespace inlay::detail
