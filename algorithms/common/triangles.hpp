#pragma once
// One triangle of a square matrix, as rectangles and as squares that each lie within a tile.

#include <functional>
#include <optional>

#include "codelets/entrywise/triangle.hpp"
#include "runtime/graph/graph.hpp"

namespace inlay {

using codelets::OnDiagonal;

/// Of a piece of the diagonal that is copied into a whole square.
constexpr Index widest_square = 1024;
/// The same where it is mirrored for a lone rank's GPU, which gains more from one long product.
constexpr Index widest_mirrored_on_gpu = 2048;

/// Cuts the diagonal of a matrix with these strips wherever it leaves a tile, and into pieces that
/// are no wider than `widest`. Within a block of the coarser axis, it does not cut off a piece that
/// is narrower than `narrowest`.
std::vector<Range> diagonal_blocks(const std::vector<Strip>& rows, const std::vector<Strip>& cols,
                                   Index widest, Index narrowest = 1);

template <class T>
std::vector<Range> diagonal_blocks(const TiledMatrix<T>& a, Index widest = Axis::all_blocks) {
    return diagonal_blocks(a.row_strips(), a.col_strips(), widest);
}

/// The same for work that can take a square in several tiles. Where a distribution's blocks are
/// thin, pieces within one tile would be tiny, and each would cost messages.
template <class T>
std::vector<Range> diagonal_squares(const TiledMatrix<T>& a, Index widest = Axis::all_blocks) {
    constexpr Index narrowest_sent = 32;
    return diagonal_blocks(a.row_strips(), a.col_strips(), widest,
                           a.grid().ranks().size() > 1 ? narrowest_sent : 1);
}

/// Those that `for_each_mirrored_part` makes whole.
template <class T>
std::vector<Range> mirrored_squares(const Graph& graph, const TiledMatrix<T>& a) {
    const bool lone_gpu = graph.has_gpus() && graph.ranks().size() == 1;
    return diagonal_squares(a, lone_gpu ? widest_mirrored_on_gpu : widest_square);
}

/// The two parts of a run of such blocks that are nearest in size. There are none for one block.
struct Halves {
    static std::optional<Halves> of(const std::vector<Range>& blocks);
    Range first;
    Range second;
};

/// Halves a triangle down to its diagonal blocks. The rectangles between the halves are large, and
/// so suit GEMM.
void for_each_part_of_triangle(const std::vector<Range>& blocks, Triangle triangle,
                               const std::function<void(Range rows, Range cols)>& on_rectangle,
                               const std::function<void(Range)>& on_square);

/// The view of A whose lower triangle is the given one.
template <class T>
TiledMatrix<T> seen_as_lower(Triangle triangle, const TiledMatrix<T>& a) {
    return triangle == Triangle::lower ? a : a.transposed();
}

/// One tile of this shape, on the rank that has the first entry of `beside`.
template <class T>
Distribution one_tile_beside(const TiledMatrix<T>& beside, Shape shape) {
    const auto [row, col] = beside.grid().place_of(beside.owner_of(0, 0));
    return {Axis(shape.rows, shape.rows, 1, {row}), Axis(shape.cols, shape.cols, 1, {col}),
            beside.grid()};
}

template <class T>
TiledMatrix<T> temporary_beside(Graph& graph, const TiledMatrix<T>& beside, Shape shape,
                                Layout layout = Layout::column_major) {
    return graph.temporary_matrix<T>(one_tile_beside(beside, shape), layout);
}

/// What can be done to triangles of any distribution. The rest of B keeps its values.
template <class T>
struct Triangles {
    static void copy(Graph& graph, Triangle triangle, const TiledMatrix<T>& a,
                     const TiledMatrix<T>& b, OnDiagonal diagonal = OnDiagonal::as_elsewhere);
    /// All of B becomes that triangle of A among zeros.
    static void copy_among_zeros(Graph& graph, Triangle triangle, Diagonal diagonal,
                                 const TiledMatrix<T>& a, const TiledMatrix<T>& b);
    static void clear(Graph& graph, Triangle triangle, OnDiagonal diagonal,
                      const TiledMatrix<T>& b);
    /// Lets `change` work on this triangle of a square as one tile.
    static void modify(Graph& graph, Triangle triangle, const TiledMatrix<T>& square,
                       const std::function<void(const Tile<T>&)>& change);
    /// B may be a rectangle.
    static void set_identity(Graph& graph, const TiledMatrix<T>& b);

    /// Calls `visit(part, rows, cols)` for plain matrices that make up a symmetric or Hermitian
    /// one, of which this triangle is stored.
    using VisitPart = std::function<void(const TiledMatrix<T>&, Range, Range)>;
    static void for_each_mirrored_part(Graph& graph, Triangle triangle, bool hermitian,
                                       const TiledMatrix<T>& a, const VisitPart& visit);
};

}  // namespace inlay
