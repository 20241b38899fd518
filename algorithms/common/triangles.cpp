#include "algorithms/common/triangles.hpp"

#include "algorithms/common/entrywise.hpp"
#include "algorithms/common/movement.hpp"

namespace inlay {

std::vector<Range> diagonal_blocks(const std::vector<Strip>& rows, const std::vector<Strip>& cols,
                                   Index widest, Index narrowest) {
    std::vector<Index> coarse = ends_of(rows);
    std::vector<Index> fine = ends_of(cols);
    if (fine.size() < coarse.size()) std::swap(coarse, fine);
    const Index order = coarse.empty() ? 0 : std::min(coarse.back(), fine.back());
    std::vector<Range> blocks;
    for (Index begin = 0; begin < order; begin = blocks.back().end) {
        const Index end =
            std::min(*std::ranges::upper_bound(coarse, begin),
                     *std::ranges::lower_bound(fine, std::min(order, begin + narrowest)));
        blocks.push_back({begin, begin + std::min(widest, std::min(order, end) - begin)});
    }
    return blocks;
}

std::optional<Halves> Halves::of(const std::vector<Range>& blocks) {
    if (blocks.size() <= 1) return {};
    const Range all{blocks.front().begin, blocks.back().end};
    const auto off_middle = [&](Range block) {
        return std::abs(2 * block.begin - all.begin - all.end);
    };
    const Index middle = std::ranges::min(blocks, {}, off_middle).begin;
    return Halves{{all.begin, middle}, {middle, all.end}};
}

void for_each_part_of_triangle(const std::vector<Range>& blocks, Triangle triangle,
                               const std::function<void(Range, Range)>& on_rectangle,
                               const std::function<void(Range)>& on_square) {
    const std::optional<Halves> halves = Halves::of(blocks);
    if (!halves) {
        if (!blocks.empty()) on_square(blocks.front());
        return;
    }
    const auto [first, second] = *halves;
    triangle == Triangle::lower ? on_rectangle(second, first) : on_rectangle(first, second);
    const auto middle = std::ranges::find(blocks, second.begin, &Range::begin);
    for_each_part_of_triangle({blocks.begin(), middle}, triangle, on_rectangle, on_square);
    for_each_part_of_triangle({middle, blocks.end()}, triangle, on_rectangle, on_square);
}

template <class T>
void Triangles<T>::copy(Graph& graph, Triangle triangle, const TiledMatrix<T>& a,
                        const TiledMatrix<T>& b, OnDiagonal diagonal) {
    const auto in_parts = [&](const TiledMatrix<T>& from, const TiledMatrix<T>& to,
                              const std::vector<Range>& blocks, const auto& on_square) {
        for_each_part_of_triangle(
            blocks, triangle,
            [&](Range rows, Range cols) {
                inlay::copy(graph, from.sub(rows, cols), to.sub(rows, cols));
            },
            [&](Range block) { on_square(from.sub(block, block), to.sub(block, block)); });
    };
    const auto into_tile = [&](const TiledMatrix<T>& from, const TiledMatrix<T>& to) {
        const Tile<T> square = to.only_tile();
        graph.submit(
            codelets::AddTriangle<T>{triangle, diagonal, 1, 0, from.conjugated()},
            read(fetch(graph, from.stored(), from.all_rows(), from.all_cols(), {square.rank})),
            readwrite(square));
    };
    const Index widest =
        a.is_one_tile() ? Axis::all_blocks : widest_square;  // else each is gathered
    in_parts(a, b, diagonal_squares(b, widest),
             [&](const TiledMatrix<T>& from, const TiledMatrix<T>& to) {
                 if (to.is_one_tile()) return into_tile(from, to);
                 // It first goes to the ranks that hold the square, so that no message is for a
                 // single row.
                 const TiledMatrix<T> near = graph.temporary_matrix<T>(
                     {Axis(to.row_strips()), Axis(to.col_strips()), to.grid()}, to.layout());
                 inlay::copy(graph, from, near);
                 in_parts(near, to, diagonal_blocks(to), into_tile);
             });
}

template <class T>
void Triangles<T>::modify(Graph& graph, Triangle triangle, const TiledMatrix<T>& square,
                          const std::function<void(const Tile<T>&)>& change) {
    if (square.is_one_tile()) return change(square.only_tile());
    const TiledMatrix<T> own = temporary_beside(graph, square, square.shape(), square.layout());
    inlay::copy(graph, square, own);
    change(own.only_tile());
    copy(graph, triangle, own, square);
}

template <class T>
void Triangles<T>::copy_among_zeros(Graph& graph, Triangle triangle, Diagonal diagonal,
                                    const TiledMatrix<T>& a, const TiledMatrix<T>& b) {
    scale(graph, 0, b);
    copy(graph, triangle, a, b,
         diagonal == Diagonal::unit ? OnDiagonal::ones : OnDiagonal::as_elsewhere);
}

template <class T>
void Triangles<T>::clear(Graph& graph, Triangle triangle, OnDiagonal diagonal,
                         const TiledMatrix<T>& b) {
    for_each_part_of_triangle(
        diagonal_blocks(b), triangle,
        [&](Range rows, Range cols) { scale(graph, 0, b.sub(rows, cols)); },
        [&](Range block) {
            const Tile<T> square = b.sub(block, block).only_tile();
            graph.submit(codelets::AddTriangle<T>{triangle, diagonal, 0}, read(square),
                         readwrite(square));
        });
}

template <class T>
void Triangles<T>::set_identity(Graph& graph, const TiledMatrix<T>& b) {
    scale(graph, 0, b);
    for (const Range& block : diagonal_blocks(b))
        clear(graph, Triangle::lower, OnDiagonal::ones, b.sub(block, block));
}

template <class T>
void Triangles<T>::for_each_mirrored_part(Graph& graph, Triangle triangle, bool hermitian,
                                          const TiledMatrix<T>& a, const VisitPart& visit) {
    const TiledMatrix<T> mirror = hermitian ? a.adjoint() : a.transposed();
    for_each_part_of_triangle(
        mirrored_squares(graph, a), triangle,
        [&](Range down, Range across) {
            visit(a.sub(down, across), down, across);
            visit(mirror.sub(across, down), across, down);
        },
        [&](Range block) {
            const TiledMatrix<T> square = a.sub(block, block);
            const TiledMatrix<T> whole = temporary_beside(graph, square, square.shape());
            const Tile<T> target = whole.only_tile();
            const Tile<T> given =
                fetch(graph, square.stored(), square.all_rows(), square.all_cols(), {target.rank});
            const auto diagonal = hermitian ? OnDiagonal::real_parts : OnDiagonal::as_elsewhere;
            using Add = codelets::AddTriangle<T>;
            graph.submit(Add{triangle, diagonal, 1, 0, a.conjugated()}, read(given),
                         readwrite(target));
            graph.submit(Add{opposite(triangle), OnDiagonal::unchanged, 1, 0, mirror.conjugated()},
                         read(given.transposed()), readwrite(target));
            visit(whole, block, block);
        });
}

INLAY_INSTANTIATE(Triangles);

}  // namespace inlay
