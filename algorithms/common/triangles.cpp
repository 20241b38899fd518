#include "algorithms/common/triangles.hpp"

#include <set>

#include "algorithms/common/entrywise.hpp"
#include "algorithms/common/movement.hpp"

namespace inlay {

std::vector<Range> diagonal_blocks(const std::vector<Strip>& rows, const std::vector<Strip>& cols,
                                   Index widest) {
    std::set<Index> ends;
    Index order = Axis::all_blocks;
    for (const std::vector<Strip>* strips : {&rows, &cols}) {
        Index extent = 0;
        for (const Strip& strip : *strips) {
            extent += strip.indices.size();
            for (const Range& range : strip.indices.ranges()) ends.insert(range.end);
        }
        order = std::min(order, extent);
    }
    std::vector<Range> blocks;
    for (Index begin = 0; begin < order; begin = blocks.back().end)
        blocks.push_back({begin, begin + std::min(widest, *ends.upper_bound(begin) - begin)});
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
    for_each_part_of_triangle(
        diagonal_blocks(b), triangle,
        [&](Range rows, Range cols) { inlay::copy(graph, a.sub(rows, cols), b.sub(rows, cols)); },
        [&](Range block) {
            const Tile<T> square = b.sub(block, block).only_tile();
            graph.submit(codelets::AddTriangle<T>{triangle, diagonal, 1, 0, a.conjugated()},
                         read(fetch(graph, a.stored(), block, block, {square.rank})),
                         readwrite(square));
        });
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
        diagonal_blocks(a, widest_square), triangle,
        [&](Range down, Range across) {
            visit(a.sub(down, across), down, across);
            visit(mirror.sub(across, down), across, down);
        },
        [&](Range block) {
            const TiledMatrix<T> square = a.sub(block, block);
            const TiledMatrix<T> whole = temporary_beside(graph, square, square.shape());
            copy(graph, triangle, square, whole,
                 hermitian ? OnDiagonal::real_parts : OnDiagonal::as_elsewhere);
            copy(graph, opposite(triangle), mirror.sub(block, block), whole, OnDiagonal::unchanged);
            visit(whole, block, block);
        });
}

INLAY_INSTANTIATE(Triangles);

}  // namespace inlay
