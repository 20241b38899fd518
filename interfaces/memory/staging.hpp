#pragma once
// CUDA copies pageable memory at a seventh of the bus's rate. So the cores copy it, in pieces and
// side by side, through pinned temporaries.

#include <functional>

#include "runtime/graph/graph.hpp"

namespace inlay::detail {

/// Work on the host's memory that is the caller's, which StarPU knows nothing of.
template <class Entry>
struct HostWork {
    const char* name;
    std::function<void(Block<Entry>)> work;

    [[nodiscard]] Cost cost(Shape tile) const {
        return {.bytes = 2 * tile.entries() * sizeof(Entry)};
    }
    void cpu(Block<Entry> tile) const { work(tile); }
};

/// On a CPU worker, or with none on one of the runtime's threads. `name` is the task's.
template <class T, Mode M, class Work>
void on_a_core(Graph& graph, const Access<T, M>& operand, Work work,
               const char* name = "host_work") {
    if (graph.has_cores()) {
        graph.submit(HostWork<typename Access<T, M>::Entry>{name, std::move(work)}, operand);
    } else {
        graph.on_host(operand, std::move(work));
    }
}

/// Between a tile and the same entries in the caller's memory.
template <class T>
struct Staging {
    static void load(Graph& graph, Block<T> callers, const Tile<T>& tile);
    /// Of each line that the caller stores, it writes only the part that `part_of` gives.
    static void store(Graph& graph, const Tile<T>& tile, Block<T> callers,
                      const std::function<Range(Index line)>& part_of);
};

}  // namespace inlay::detail
