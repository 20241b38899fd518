#pragma once

// Between a Dense matrix, which every rank holds whole, and a TiledMatrix.

#include <span>

#include "runtime/data/tiled_matrix.hpp"
#include "runtime/graph/graph.hpp"
#include "tests/support/dense.hpp"
#include "tests/support/harness.hpp"

namespace inlay::test {

struct Tiling {
    Index block = 4;
    ProcessGrid grid{};
    Index blocks_per_strip = Axis::all_blocks;
    Layout layout = Layout::row_major;
    bool weighted = false;
    PanelMethod panels = PanelMethod::automatic;

    /// For a property.
    static Tiling any(Index largest_block) {
        const std::vector<ProcessGrid> all = grids();
        return {between(1, largest_block),
                all[between(0, std::ssize(all) - 1)],
                either() ? Axis::all_blocks : between(1, 4),
                either() ? Layout::row_major : Layout::column_major,
                either(),
                PanelMethod(between(0, 2))};
    }

    [[nodiscard]] Distribution of(Shape shape) const {
        const auto owners = [&](Index extent, int processes) {
            std::vector<double> weights(processes, 1);
            if (weighted) weights.back() = 2.5;
            return deal_blocks(ceil_div(extent, block), weights);
        };
        return {Axis(shape.rows, block, blocks_per_strip, owners(shape.rows, grid.rows())),
                Axis(shape.cols, block, 1, owners(shape.cols, grid.cols())), grid};
    }
};

/// Calls `visit(entry, row, col)` for this rank's entries.
template <Mode M, class T, class Visit>
void visit_entries(const TiledMatrix<T>& a, Visit visit) {
    Graph graph(engine());
    a.for_each_local_tile([&](const Tile<T>& tile, const Strip& row, const Strip& col) {
        graph.on_host(Access<T, M>{tile}, [&visit, row, col](auto block) {
            Index i = 0;
            for (const Range& rows : row.indices.ranges()) {
                for (Index r = rows.begin; r < rows.end; ++r, ++i) {
                    for (Index j = 0; j < block.cols; ++j)
                        visit(block(i, j), r, col.indices.hull().begin + j);
                }
            }
        });
    });
    graph.wait();
}

template <class T>
TiledMatrix<T> spread(const Dense<T>& dense, const Tiling& tiling) {
    TiledMatrix<T> a(engine(), tiling.of(dense.shape()), tiling.layout);
    visit_entries<Mode::write>(a, [&](T& entry, Index row, Index col) { entry = dense(row, col); });
    return a;
}

template <class T>
Dense<T> gathered(const TiledMatrix<T>& a) {
    Dense<std::complex<double>> wide(a.shape());
    visit_entries<Mode::read>(a, [&](T entry, Index row, Index col) { wide(row, col) = entry; });
    world().sum({reinterpret_cast<double*>(wide.storage().data()), 2 * wide.storage().size()});
    Dense<T> dense(a.shape());
    dense.for_each([&](Index row, Index col) {
        if constexpr (is_complex<T>) {
            dense(row, col) = T(wide(row, col));
        } else {
            dense(row, col) = T(wide(row, col).real());
        }
    });
    return dense;
}

}  // namespace inlay::test
