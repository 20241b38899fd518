#pragma once

#include <functional>
#include <map>
#include <memory>
#include <stdexcept>
#include <vector>

#include "runtime/data/distribution.hpp"
#include "runtime/data/tile.hpp"

namespace inlay {

class Engine;

/// The buffers of one matrix on this rank: one where each of its row and column strips cross.
class TileStore {
public:
    using MakeBuffer = std::function<std::shared_ptr<Buffer>(Shape stored, int gpu)>;

    /// With `local`, they wrap the caller's array of this rank's rows and columns. Without, they
    /// come from `make`, or else take memory where they are first written.
    TileStore(const Engine& engine, Distribution distribution, Layout layout,
              std::size_t entry_bytes, const Home* local, const MakeBuffer& make = {});

    [[nodiscard]] const Distribution& distribution() const { return distribution_; }
    [[nodiscard]] const ProcessGrid& transposed_grid() const {
        return transposed_grid_ ? *transposed_grid_ : distribution_.grid;
    }
    [[nodiscard]] Layout layout() const { return layout_; }
    /// This rank's, unless it is outside the grid.
    [[nodiscard]] const std::optional<ProcessGrid::Place>& place() const { return place_; }
    [[nodiscard]] bool is_one_tile() const {
        return distribution_.rows.strips().size() == 1 && distribution_.cols.strips().size() == 1;
    }
    /// Null for another rank's tile.
    [[nodiscard]] std::shared_ptr<Buffer> buffer(Index row_strip, Index col_strip) const;
    [[nodiscard]] const auto& buffers() const { return buffers_; }

private:
    Distribution distribution_;
    std::optional<ProcessGrid> transposed_grid_;  // a grid of one is its own
    Layout layout_;
    std::optional<ProcessGrid::Place> place_;
    std::map<std::pair<Index, Index>, std::shared_ptr<Buffer>> buffers_;
};

/// The one matrix type: a window, possibly transposed or conjugated, on tiles that are distributed
/// over a grid of ranks. Copies share the entries. Its strips count from the window's corner.
///
/// One rank may hold a matrix as the transpose of a store, and another as a store of its own. So
/// all that an algorithm can ask follows the view, and the two cannot be told apart.
template <class T>
class TiledMatrix {
public:
    explicit TiledMatrix(std::shared_ptr<const TileStore> store)
        : store_(std::move(store)),
          window_{{0, store_->distribution().rows.extent()},
                  {0, store_->distribution().cols.extent()}} {}

    TiledMatrix(const Engine& engine, Distribution distribution, Layout layout,
                const Home* local = nullptr)
        : TiledMatrix(std::make_shared<TileStore>(engine, std::move(distribution), layout,
                                                  sizeof(T), local)) {}

    [[nodiscard]] Index rows() const { return window_.rows.size(); }
    [[nodiscard]] Index cols() const { return window_.cols.size(); }
    [[nodiscard]] Shape shape() const { return {rows(), cols()}; }
    [[nodiscard]] bool empty() const { return rows() == 0 || cols() == 0; }
    [[nodiscard]] Range all_rows() const { return {0, rows()}; }
    [[nodiscard]] Range all_cols() const { return {0, cols()}; }
    /// Only reading through a copy honours this. Such a view has no tiles, but `stored` has.
    [[nodiscard]] bool conjugated() const { return conjugated_; }
    [[nodiscard]] Layout layout() const {
        return (store_->layout() == Layout::row_major) != window_.transposed ? Layout::row_major
                                                                             : Layout::column_major;
    }
    [[nodiscard]] const std::shared_ptr<const TileStore>& store() const { return store_; }

    [[nodiscard]] TiledMatrix sub(Range sub_rows, Range sub_cols) const {
        return seen_as(window_.sub(sub_rows, sub_cols), conjugated_);
    }
    [[nodiscard]] TiledMatrix row_range(Range range) const { return sub(range, all_cols()); }
    [[nodiscard]] TiledMatrix col_range(Range range) const { return sub(all_rows(), range); }
    [[nodiscard]] TiledMatrix below(Index row) const { return row_range({row, rows()}); }
    [[nodiscard]] TiledMatrix transposed() const { return seen_as(window_.flipped(), conjugated_); }
    [[nodiscard]] TiledMatrix conjugate() const {
        return seen_as(window_, is_complex<T> && !conjugated_);
    }
    [[nodiscard]] TiledMatrix adjoint() const { return transposed().conjugate(); }
    /// Without any conjugation.
    [[nodiscard]] TiledMatrix stored() const { return seen_as(window_, false); }

    /// The same part of a matrix whose store is cut as this one's is.
    template <class Other>
    [[nodiscard]] TiledMatrix<Other> same_part_of(const TiledMatrix<Other>& other) const {
        return other.seen_as(window_, false);
    }

    [[nodiscard]] std::vector<Strip> row_strips() const {
        return row_axis().strips_in(window_.rows);
    }
    [[nodiscard]] std::vector<Strip> col_strips() const { return transposed().row_strips(); }
    [[nodiscard]] std::vector<Range> row_blocks() const {
        return row_axis().blocks_in(window_.rows);
    }
    [[nodiscard]] std::vector<Range> col_blocks() const { return transposed().row_blocks(); }

    /// Of the blocks of columns, wherever the window starts.
    [[nodiscard]] Index block_width() const { return transposed().row_axis().block(); }

    [[nodiscard]] const ProcessGrid& grid() const {
        return window_.transposed ? store_->transposed_grid() : store_->distribution().grid;
    }
    [[nodiscard]] int owner(int process_row, int process_col) const {
        return grid().rank_at(process_row, process_col);
    }
    [[nodiscard]] int owner(const Strip& row, const Strip& col) const {
        return owner(row.process, col.process);
    }

    [[nodiscard]] int owner_of(Index row, Index col) const {
        const TiledMatrix entry = sub({row, row + 1}, {col, col + 1});
        return owner(entry.row_strips().front(), entry.col_strips().front());
    }

    [[nodiscard]] Tile<T> tile(const Strip& row, const Strip& col) const {
        if (conjugated_) throw std::logic_error("a tile of a conjugated view would lose that");
        return {window_.transposed ? store_->buffer(col.number, row.number)
                                   : store_->buffer(row.number, col.number),
                owner(row, col),
                {{row.offset, row.offset + row.indices.size()},
                 {col.offset, col.offset + col.indices.size()},
                 layout() == Layout::row_major}};
    }

    [[nodiscard]] bool is_one_tile() const {
        return store_->is_one_tile() ? !empty()
                                     : row_strips().size() == 1 && col_strips().size() == 1;
    }
    /// For a matrix that is one.
    [[nodiscard]] Tile<T> only_tile() const {
        if (!store_->is_one_tile()) return tile(row_strips().front(), col_strips().front());
        const Strip& row = row_axis().strips().front();
        const Strip& col = transposed().row_axis().strips().front();
        const Tile<T> all = tile(row, col);  // this saves a short call the lists of strips
        return all.sub(window_.rows, window_.cols);
    }

    /// Whether this rank is in its grid.
    [[nodiscard]] bool takes_part() const { return store_->place().has_value(); }
    /// Those of this rank's process column.
    [[nodiscard]] std::vector<Strip> local_col_strips() const {
        std::vector<Strip> strips = col_strips();
        const auto& place = store_->place();
        std::erase_if(strips, [&](const Strip& strip) {
            return !place || strip.process != (window_.transposed ? place->row : place->col);
        });
        return strips;
    }
    [[nodiscard]] std::vector<Strip> local_row_strips() const {
        return transposed().local_col_strips();
    }
    /// How many of its rows and columns this rank has.
    [[nodiscard]] Shape local_shape() const {
        Shape local;
        for (const Strip& row : local_row_strips()) local.rows += row.indices.size();
        for (const Strip& col : local_col_strips()) local.cols += col.indices.size();
        return local;
    }

    /// Calls `visit(tile, row strip, column strip)` for each of this rank's tiles.
    template <class Visit>
    void for_each_local_tile(Visit visit) const {
        const std::vector<Strip> local_rows = local_row_strips();
        for (const Strip& col : local_col_strips()) {
            for (const Strip& row : local_rows) visit(tile(row, col), row, col);
        }
    }

    /// The same with long tiles cut up, for work that keeps a number for each row or column.
    template <class Visit>
    void for_each_local_piece(Visit visit) const {
        for_each_local_tile([&](const Tile<T>&, const Strip& all_rows, const Strip& all_cols) {
            const std::vector<Strip> row_pieces = all_rows.pieces();
            for (const Strip& col : all_cols.pieces()) {
                for (const Strip& row : row_pieces) visit(tile(row, col), row, col);
            }
        });
    }

private:
    template <class Other>
    friend class TiledMatrix;

    [[nodiscard]] const Axis& row_axis() const {
        return window_.transposed ? store_->distribution().cols : store_->distribution().rows;
    }
    [[nodiscard]] TiledMatrix seen_as(Window window, bool conjugated) const {
        TiledMatrix other = *this;
        other.window_ = window;
        other.conjugated_ = conjugated;
        return other;
    }

    std::shared_ptr<const TileStore> store_;
    Window window_;
    bool conjugated_ = false;
};

}  // namespace inlay
