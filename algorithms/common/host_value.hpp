#pragma once
// The one way in which what tasks find reaches the code that submits them. Between ranks it travels
// as the graph's own messages, so an algorithm may wait for it while later calls are being made.

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "runtime/graph/graph.hpp"

namespace inlay {

/// A value on this rank's host, into which tiles are merged as their tasks end. Copies share it.
/// A graph that has no entries merges nothing.
template <class V>
class HostValue {
public:
    explicit HostValue(V first = {}) { state_->value = std::move(first); }

    /// If this rank holds the tile, `merge(value, entries)` will get its entries. Merges follow the
    /// order of these calls, so that a sum always has the same bits.
    template <class T, class Merge>
    void take_in(Graph& graph, const Tile<T>& tile, Merge merge) const {
        if (!tile.is_local() || tile.empty()) return;
        graph.on_host(read(tile), [state = state_, turn = state_->asked++,
                                   merge = std::move(merge)](Block<const T> found) {
            std::vector<T> entries(found.rows * found.cols);
            found.for_each([&](Index i, Index j) { entries[i + j * found.rows] = found(i, j); });
            state->arrive(turn, [merge, found, entries = std::move(entries)](V& value) {
                if (entries.empty()) return;
                merge(value, Block<const T>{entries.data(), found.rows, found.cols, found.rows});
            });
        });
    }

    /// With all that it has taken in so far. Unrelated calls are submitted meanwhile.
    const V& wait(Graph& graph) const {
        graph.await([this] { return state_->is_complete(); });
        return get();
    }
    /// How many tiles it has taken in so far.
    [[nodiscard]] Index asked() const { return state_->asked; }
    /// With the first so many. What later tiles change may not be read.
    const V& wait_for_first(Graph& graph, Index count) const {
        graph.await([this, count] { return state_->merged >= count; });
        return state_->value;
    }
    /// All of it, once the graph has been waited for.
    [[nodiscard]] const V& get() const {
        if (!state_->is_complete())
            throw std::logic_error("a value was read before it had reached the host");
        return state_->value;
    }

private:
    struct State {
        [[nodiscard]] bool is_complete() const { return merged == asked; }
        void arrive(Index turn, std::function<void(V&)> merge) {
            const std::scoped_lock lock(mutex);
            early.emplace(turn, std::move(merge));
            for (; const auto next = early.extract(merged); ++merged) next.mapped()(value);
        }

        V value;
        Index asked = 0;
        std::atomic<Index> merged = 0;
        std::mutex mutex;
        std::map<Index, std::function<void(V&)>> early;
    };

    std::shared_ptr<State> state_ = std::make_shared<State>();
};

}  // namespace inlay
