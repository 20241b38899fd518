// Runs a user's TaskGraph.

#include <map>

#include "algorithms/movement.hpp"
#include "inlay/graph.hpp"
#include "interfaces/call.hpp"
#include "interfaces/mirror.hpp"
#include "runtime/error.hpp"

namespace inlay::detail {
namespace {

using AnyTile = Tile<std::byte>;

class Player {
public:
    Player(Call& call, Script script) : script_(std::move(script)) {
        for (std::size_t i = 0; i < script_.matrices.size(); ++i) {
            const Index size = script_.matrices[i].size;
            const auto matrix = call.tiled<std::byte>(
                call.arguments()[i], {.tile = {size, size}, .insist = true, .exact = true});
            matrices_.push_back({matrix, matrix.row_strips(), matrix.col_strips()});
        }
    }

    void submit(Graph& graph) {
        for_each_step([&](const Script::Step& step, int rank) {
            for (const Script::Use& use : step.uses) {
                if (tile_of(use).rank != rank) ++copies_[key_of(use, rank)].uses_left;
            }
        });
        for_each_step([&](Script::Step& step, int rank) {
            graph.set_priority(step.priority ? std::optional(Priority{*step.priority})
                                             : std::nullopt);
            std::vector<Operand> operands;
            for (const Script::Use& use : step.uses) {
                const AnyTile tile = brought(graph, use, rank);
                operands.push_back({tile.buffer, tile.window, use.mode});
            }
            if (rank == graph.rank())
                graph.submit(step.name, std::move(step.body), step.has_gpu_body, step.cost,
                             std::move(operands));
        });
    }

private:
    struct Tiled {
        TiledMatrix<std::byte> matrix;
        std::vector<Strip> rows;
        std::vector<Strip> cols;
    };
    /// A tile's entries after some number of writes, on another rank. They are sent once.
    struct Copy {
        std::optional<AnyTile> tile;
        Index uses_left = 0;
    };
    using Place = std::tuple<int, Index, Index>;
    using Key = std::tuple<Place, Index, int>;

    [[nodiscard]] AnyTile tile_of(const Script::Use& use) const {
        const Tiled& tiled = matrices_[use.matrix];
        return tiled.matrix.tile(tiled.rows[use.row], tiled.cols[use.col]);
    }
    Key key_of(const Script::Use& use, int rank) {
        const Place place{use.matrix, use.row, use.col};
        return {place, writes_[place], rank};
    }

    template <class Visit>
    void for_each_step(Visit visit) {
        writes_.clear();
        for (Script::Step& step : script_.steps) {
            const auto is_written = [](const Script::Use& use) { return use.mode != Mode::read; };
            const auto output = std::find_if(step.uses.begin(), step.uses.end(), is_written);
            const int rank = tile_of(output == step.uses.end() ? step.uses.front() : *output).rank;
            visit(step, rank);
            for (const Script::Use& use : step.uses)
                writes_[{use.matrix, use.row, use.col}] += is_written(use) ? 1 : 0;
        }
    }

    AnyTile brought(Graph& graph, const Script::Use& use, int rank) {
        AnyTile tile = tile_of(use);
        if (tile.rank == rank) return tile;
        const auto copy = copies_.find(key_of(use, rank));
        if (!copy->second.tile) {
            with_type_of_size(
                script_.matrices[use.matrix].view.entry_bytes, [&]<class T>(T /*type*/) {
                    const Tile<T> sent =
                        send_to(graph, Tile<T>{tile.buffer, tile.rank, tile.window}, rank);
                    copy->second.tile = {sent.buffer, rank, sent.window};
                });
        }
        tile = copy->second.tile.value();
        if (--copy->second.uses_left == 0) copies_.erase(copy);
        return tile;
    }

    Script script_;
    std::vector<Tiled> matrices_;
    std::map<Place, Index> writes_;
    std::map<Key, Copy> copies_;
};

bool is_own(const Script& script, const Script::Use& use) {
    if (use.matrix < 0 || use.matrix >= std::ssize(script.matrices)) return false;
    const Script::Tiled& matrix = script.matrices[use.matrix];
    return (use.identity == 0 || use.identity == identity_of(matrix.view, matrix.size)) &&
           std::min(use.row, use.col) >= 0 && use.row < ceil_div(matrix.view.rows, matrix.size) &&
           use.col < ceil_div(matrix.view.cols, matrix.size);
}

void check_step(const Script& script, const Script::Step& step) {
    std::optional<int> writer;
    for (const Script::Use& use : step.uses) {
        require(is_own(script, use), "a {} task has a tile of another graph", step.name);
        const View& view = script.matrices[use.matrix].view;
        if (use.mode == Mode::read || !view.spread) continue;
        const int rank = owner_of_block(view, use.row, use.col);
        require(writer.value_or(rank) == rank, "a {} task writes tiles of two ranks", step.name);
        writer = rank;
    }
}

/// What decides a graph's messages and its result, as far as Inlay can see it.
std::vector<Index> outline_of(const Script& script) {
    std::vector<Index> numbers;
    for (const Script::Step& step : script.steps) {
        numbers.push_back(Index(std::hash<std::string_view>{}(step.name)));
        for (const Script::Use& use : step.uses)
            numbers.insert(numbers.end(), {use.matrix, use.row, use.col, Index(use.mode)});
    }
    return numbers;
}

Future<> prepare_graph(Call& call, Script* script) {
    for (const auto& [view, size, type] : script->matrices) {
        require(!view.conjugated, "tiles cannot be conjugated");
        require(!view.spread || (view.spread->row_block == size && view.spread->col_block == size),
                "tiles of {} are not the distributed matrix's blocks", size);
    }
    for (const Script::Step& step : script->steps) check_step(*script, step);
    if (call.ranks().size() > 1) {
        call.declare(Agreed("the number of tasks", std::ssize(script->steps)));
        call.declare(Agreed("the tasks' names and tiles", outline_of(*script)));
    }
    double bytes = 0;
    for (const Argument& argument : call.arguments()) bytes += argument.local_bytes();
    if (call.ranks().size() > 1) call.needs_copy(bytes);
    const auto player = std::make_shared<Player>(call, std::move(*script));
    return Future<>(call.start([bytes, player](Graph& graph) {
        graph.set_window(std::size_t(bytes));
        graph.set_users_code();
        player->submit(graph);
    }));
}

}  // namespace

std::size_t identity_of(const View& view, Index size) {
    const std::array key{Footprint::address(view.data),
                         view.rows,
                         view.cols,
                         view.ld,
                         Index(view.layout),
                         Index(view.entry_bytes),
                         view.blocks_above,
                         view.blocks_to_the_left,
                         size};
    return std::hash<std::string_view>{}({reinterpret_cast<const char*>(&key), sizeof key}) | 1;
}

Future<> start(const Runtime& runtime, Script script) {
    Call::Arguments matrices;
    for (const auto& [view, size, type] : script.matrices)
        matrices.push_back({"a matrix", view, Mode::read, type});
    for (const Script::Step& step : script.steps) {
        for (const Script::Use& use : step.uses) {
            if (use.mode != Mode::read && is_own(script, use))
                matrices[use.matrix].mode = Mode::readwrite;
        }
    }
    return Call::make(runtime, "task graph", std::move(matrices), prepare_graph, PerRank(&script));
}

}  // namespace inlay::detail
