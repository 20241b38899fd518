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
            const Index size = script_.matrices[i].second;
            const auto matrix =
                call.tiled<std::byte>(call.arguments()[i], {.tile = {size, size}, .insist = true});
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
            for (const Script::Use& use : step.uses) {
                require(!is_written(use) || tile_of(use).rank == rank,
                        "a {} task writes tiles of two ranks", step.name);
            }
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
                script_.matrices[use.matrix].first.entry_bytes, [&]<class T>(T /*type*/) {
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

}  // namespace

Future<> start(const Runtime& runtime, Script script) {
    Call::Arguments arguments;
    for (const auto& [view, size] : script.matrices) arguments.push_back({"a matrix", view});
    for (const Script::Step& step : script.steps) {
        for (const Script::Use& use : step.uses) {
            require(use.matrix < std::ssize(arguments) &&
                        std::max(use.row * script.matrices[use.matrix].second -
                                     arguments[use.matrix].view.rows,
                                 use.col * script.matrices[use.matrix].second -
                                     arguments[use.matrix].view.cols) < 0,
                    "a {} task has a tile of another graph", step.name);
            if (use.mode != Mode::read) arguments[use.matrix].mode = Mode::readwrite;
        }
    }
    const auto call = std::make_shared<Call>(
        runtime, "task graph", arguments, [&](const Call::Arguments& /*all*/) {
            for (const auto& [view, size] : script.matrices) {
                require(!view.conjugated, "tiles cannot be conjugated");
                require(!view.spread ||
                            (view.spread->row_block == size && view.spread->col_block == size),
                        "tiles of {} are not the distributed matrix's blocks", size);
            }
        });
    double bytes = 0;
    for (const Argument& argument : call->arguments()) bytes += argument.local_bytes();
    call->start([bytes, player = std::make_shared<Player>(*call, std::move(script))](Graph& graph) {
        graph.set_window(std::size_t(bytes));
        player->submit(graph);
    });
    return Future<>(call);
}

}  // namespace inlay::detail
