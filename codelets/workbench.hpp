#pragma once

#include "codelets/eigen/bulges.hpp"
#include "codelets/entrywise/fill_random.hpp"
#include "codelets/lu/pivots.hpp"
#include "runtime/graph/graph.hpp"

namespace inlay::codelets {

/// One worker's operands in a calibration, in LU's layouts. Each shape has its own, as in a real
/// run: a core takes up to three times as long over a narrow corner of a wider tile. The codelets
/// use them in the order of codelets/CMakeLists.txt.
template <class T>
struct Workbench {
    Workbench(Graph& graph, Shape tall)
        : height(tall.rows), width(tall.cols), emulation(graph.emulation()) {
        const auto random = [&]<class Entry>(Tile<Entry>& made, Shape shape, Layout layout,
                                             double bound) {
            made = graph.temporary<Entry>(graph.rank(), shape, layout);
            graph.submit(
                FillRandom<Entry>{
                    {1, false, -bound, 2 * bound}, Range{0, shape.rows}, Range{0, shape.cols}},
                write(made));
        };
        random(panel, tall, Layout::column_major, 0.5);
        random(tile, tall, Layout::row_major, 0.5);
        random(triangle, {width, width}, Layout::column_major, 1e-4);
        random(square, {width, width}, Layout::column_major, 1e-4);
        random(inverse, {width, width + 1}, Layout::column_major, 0);
        random(numbers, {height, 1}, Layout::column_major, 1);
        random(thin, {height, 4 * Index{band_width}}, Layout::column_major, 0.5);
        random(band, {rows_above(BandKind::triangular) + band_rows, width}, Layout::column_major,
               0.5);
        random(bundles, {Bundle::entries, Sweeps{width, band_width}.bundles()},
               Layout::column_major, 0);
        floats = graph.temporary<float>(graph.rank(), tall, Layout::row_major);
        pivots =
            graph.temporary<int>(graph.rank(), {width, Pivots<int>::columns}, Layout::column_major);
        checksum = graph.temporary<std::uint64_t>(graph.rank(), {1, 1}, Layout::column_major);
    }

    Index height;
    Index width;
    std::shared_ptr<Emulation> emulation;
    Tile<T> panel;     ///< height x width, by columns. Only its factorizations may write it.
    Tile<T> tile;      ///< The same by rows, for any output.
    Tile<T> triangle;  ///< width x width, with small entries.
    Tile<T> square;    ///< The same, for any output.
    Tile<T> inverse;
    Tile<T> thin;  ///< As tall, and as wide as four panels of the eigensolver. For any output.
    Tile<T> band;
    Tile<T> bundles;       ///< For one group of sweeps through that band.
    Tile<double> numbers;  ///< One for each row.
    Tile<float> floats;
    Tile<int> pivots;
    Tile<std::uint64_t> checksum;
};

}  // namespace inlay::codelets
