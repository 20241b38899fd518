#pragma once

#include <atomic>
#include <memory>
#include <span>
#include <vector>

#include "algorithms/common/movement.hpp"
#include "algorithms/common/triangles.hpp"

namespace inlay {

/// Numbers that tasks find, such as a factor's diagonal, as they reach every rank's host. They
/// travel as the graph's own messages, so a submitter may wait for them.
template <class T>
class HostRecord : public std::enable_shared_from_this<HostRecord<T>> {
public:
    /// Unless `callers` is empty, it gets the numbers too. A simulation leaves them at 1.
    explicit HostRecord(Index count, std::span<T> callers = {})
        : values_(count, T(1)), callers_(callers) {}

    /// Takes in a column, as the numbers from `first` on, for all ranks of the grid.
    void take_in(Graph& graph, const Tile<T>& column, Index first, const ProcessGrid& grid) {
        const Tile<T> here = share(graph, column, grid.ranks());
        if (!here.is_local()) return;
        ++under_way_;
        graph.on_host(read(here),
                      [this, kept = this->shared_from_this(), first](Block<const T> found) {
                          std::copy_n(found.data, found.rows, values_.begin() + first);
                          if (!callers_.empty())
                              std::copy_n(found.data, found.rows, callers_.begin() + first);
                          --under_way_;
                      });
    }

    void take_diagonal(Graph& graph, const TiledMatrix<T>& a, Index first = 0) {
        for (const Range& block : diagonal_blocks(a)) {
            const Tile<T> square = a.sub(block, block).only_tile();
            const auto column =
                graph.temporary<T>(square.rank, {block.size(), 1}, Layout::column_major);
            graph.submit(codelets::CopyDiagonal<T>{}, read(square), write(column));
            take_in(graph, column, first + block.begin, a.grid());
        }
    }

    /// Returns when all that it has taken in has come, or the graph has ended.
    void wait(Graph& graph) const {
        graph.sequence()->wait_until(
            [&](const auto& live) { return under_way_ == 0 || live.operations == 0; });
    }

    [[nodiscard]] const std::vector<T>& values() const { return values_; }
    /// As LAPACK's info: the first that fails the test, counted from 1, or 0.
    [[nodiscard]] Index first_failing(bool (*is_good)(T)) const {
        const auto bad = std::ranges::find_if_not(values_, is_good);
        return bad == values_.end() ? 0 : bad - values_.begin() + 1;
    }
    [[nodiscard]] Index first_zero() const {
        return first_failing([](T value) { return value != T(0); });
    }

private:
    std::vector<T> values_;
    std::span<T> callers_;
    std::atomic<Index> under_way_ = 0;
};

/// It waits for the entries.
template <class T>
std::shared_ptr<const HostRecord<T>> diagonal_of(Graph& graph, const TiledMatrix<T>& a) {
    auto record = std::make_shared<HostRecord<T>>(std::min(a.rows(), a.cols()));
    record->take_diagonal(graph, a);
    record->wait(graph);
    return record;
}

}  // namespace inlay
