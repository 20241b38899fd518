#pragma once

#include <map>
#include <optional>
#include <tuple>

#include "algorithms/common/movement.hpp"

namespace inlay {

/// Brings tiles to the tasks that read them, for a list of tasks that is known beforehand. A tile
/// goes to a rank once between two writes, and its copy ends with its last reader. The list is gone
/// through twice: first with `expect_read`, and after `rewind` with `bring`.
class TileCopies {
public:
    using AnyTile = Tile<std::byte>;
    using Name = std::tuple<int, Index, Index>;  ///< Any that is the same on all ranks.

    void expect_read(const Name& name, const AnyTile& tile, int reader) {
        if (tile.rank != reader) ++copies_[key_of(name, reader)].reads_left;
    }
    void note_write(const Name& name) { ++writes_[name]; }
    void rewind() { writes_.clear(); }

    AnyTile bring(Graph& graph, const Name& name, AnyTile tile, std::size_t entry_bytes,
                  int reader) {
        if (tile.rank == reader) return tile;
        const auto copy = copies_.find(key_of(name, reader));
        if (!copy->second.tile) {
            with_type_of_size(entry_bytes, [&]<class T>(T /*type*/) {
                const auto sent =
                    send_to(graph, Tile<T>{tile.buffer, tile.rank, tile.window}, reader);
                copy->second.tile = {sent.buffer, reader, sent.window};
            });
        }
        tile = copy->second.tile.value();
        if (--copy->second.reads_left == 0) copies_.erase(copy);
        return tile;
    }

private:
    struct Copy {
        std::optional<AnyTile> tile;
        Index reads_left = 0;
    };
    using Key = std::tuple<Name, Index, int>;  // with the writes so far, and the reader

    Key key_of(const Name& name, int reader) { return {name, writes_[name], reader}; }

    std::map<Name, Index> writes_;
    std::map<Key, Copy> copies_;
};

}  // namespace inlay
