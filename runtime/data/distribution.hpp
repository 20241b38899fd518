#pragma once

#include <limits>
#include <map>
#include <vector>

#include "runtime/base/index_set.hpp"

namespace inlay {

struct GridSize {
    int rows = 1;
    int cols = 1;

    [[nodiscard]] Index ranks() const { return Index{rows} * cols; }
    friend bool operator==(const GridSize&, const GridSize&) = default;
};

/// Which rank stands at each process row and column.
class ProcessGrid {
public:
    /// A grid of one.
    explicit ProcessGrid(int rank = 0) : ranks_{rank} {}
    /// Ranks from 0, filling rows first or columns first.
    ProcessGrid(int rows, int cols, Layout order);
    /// `ranks` lists the grid row by row.
    ProcessGrid(int rows, int cols, std::vector<int> ranks);

    [[nodiscard]] int rows() const { return rows_; }
    [[nodiscard]] int cols() const { return cols_; }
    [[nodiscard]] GridSize size() const { return {rows_, cols_}; }
    [[nodiscard]] int rank_at(int row, int col) const;
    [[nodiscard]] const std::vector<int>& ranks() const { return ranks_; }
    [[nodiscard]] bool contains(int rank) const;
    [[nodiscard]] ProcessGrid transposed() const;

    struct Place {
        int row;
        int col;
    };
    /// The rank must be in the grid.
    [[nodiscard]] Place place_of(int rank) const;

private:
    int rows_ = 1;
    int cols_ = 1;
    std::vector<int> ranks_;
};

/// The rows, or the columns, of a line of tiles: consecutive blocks of one process's own.
struct Strip {
    IndexSet indices;
    int process = 0;
    Index number = 0;  ///< Its place in the axis.
    Index offset = 0;  ///< Where `indices` start in its tiles; above 0 only in a sub-matrix.

    /// By default, so short that a number for each of a piece's indices takes only a megabyte.
    [[nodiscard]] std::vector<Strip> pieces(Index longest = 1 << 17) const;
};

/// Where each of the strips' ranges ends, in order.
std::vector<Index> ends_of(const std::vector<Strip>& strips);

/// Finds which of some strips holds an index, and where.
class StripFinder {
public:
    struct Place {
        std::size_t strip;  ///< Among those given.
        Index index;
    };
    explicit StripFinder(const std::vector<Strip>& strips);
    [[nodiscard]] Place operator()(Index index) const;

private:
    std::map<Index, Place> starts_;
};

/// How one dimension of a matrix is cut into blocks, dealt to processes, and joined into strips.
class Axis {
public:
    static constexpr Index all_blocks = std::numeric_limits<Index>::max();

    /// `owners` gives each block's process; left empty, process 0 owns them all.
    Axis(Index extent, Index block, Index blocks_per_strip, const std::vector<int>& owners = {});
    /// With just these strips, which a window on another axis has.
    explicit Axis(std::vector<Strip> strips);

    [[nodiscard]] Index extent() const { return extent_; }
    [[nodiscard]] Index block() const { return block_; }
    [[nodiscard]] const std::vector<Strip>& strips() const { return strips_; }

    /// The parts of the strips, and of the blocks, inside `window`, counted from its beginning and
    /// in the order of their first indices there.
    [[nodiscard]] std::vector<Strip> strips_in(Range window) const;
    [[nodiscard]] std::vector<Range> blocks_in(Range window) const;

private:
    Index extent_;
    Index block_;
    std::vector<Strip> strips_;
};

/// Owners for `blocks` blocks in proportion to `weights`. Equal weights give the block-cyclic
/// table. Otherwise every tail of the table is in proportion, as LU's shrinking matrix needs.
std::vector<int> deal_blocks(Index blocks, const std::vector<double>& weights);

struct Distribution {
    Axis rows;
    Axis cols;
    ProcessGrid grid;
};

}  // namespace inlay
