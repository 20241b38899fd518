#include "codelets/blas/gemm.hpp"

#include <vector>

#include "codelets/entrywise/convert.hpp"
#include "codelets/vendor/blas.hpp"
#include "runtime/base/crew.hpp"

namespace inlay::codelets {
namespace {

/// Room for a block's entries as floats, in its layout.
template <class T>
Block<float> floats_like(Block<T> block, std::vector<float>& room) {
    room.resize(block.rows * block.cols);
    return {room.data(), block.rows, block.cols, block.row_major ? block.cols : block.rows,
            block.row_major};
}

template <class T>
Block<float> as_floats(Block<const T> block, std::vector<float>& room) {
    const Block<float> floats = floats_like(block, room);
    Convert<T, float>{}.cpu(block, floats);
    return floats;
}

template <class In, class Out>
void multiply_as_floats(Product<float> product, Block<const In> a, Block<const In> b,
                        Block<Out> c) {
    constexpr Index side = 1024;
    constexpr Index depth = 256;
    std::vector<float> a_room;
    std::vector<float> b_room;
    std::vector<float> c_room;
    for (Index col = 0; col < c.cols; col += side) {
        for (Index row = 0; row < c.rows; row += side) {
            const Block<Out> part =
                c.sub(row, col, std::min(side, c.rows - row), std::min(side, c.cols - col));
            const Block<float> sums =
                product.beta == 0 ? floats_like(part, c_room) : as_floats<Out>(part, c_room);
            for (Index k = 0; k < a.cols; k += depth) {
                const Index count = std::min(depth, a.cols - k);
                blas::gemm(product.alpha, as_floats(a.sub(row, k, part.rows, count), a_room),
                           as_floats(b.sub(k, col, count, part.cols), b_room),
                           k == 0 ? product.beta : 1, sums);
            }
            Convert<float, Out>{}.cpu(sums, part);
        }
    }
}

}  // namespace

template <class In, class Out>
void Gemm<In, Out>::cpu(Block<const In> a, Block<const In> b, Block<Out> c) const {
    Crew::divide(c.rows, [&](int /*part*/, Range rows) {
        const Block<const In> a_rows = a.row_range(rows.begin, rows.size());
        const Block<Out> c_rows = c.row_range(rows.begin, rows.size());
        if constexpr (Narrow<In>) {
            multiply_as_floats(product, a_rows, b, c_rows);
        } else {
            blas::gemm(product, a_rows, b, c_rows);
        }
    });
}

#define INSTANTIATE(In, Out) template struct Gemm<In, Out>;
INLAY_FOR_EACH_PRODUCT(INSTANTIATE)
#undef INSTANTIATE

}  // namespace inlay::codelets
