#pragma once

#include <vector>

#include "codelets/base/runner.hpp"
#include "codelets/blas/gemm.hpp"
#include "codelets/eigen/merge_table.hpp"

namespace inlay::codelets {

/// X has vectors as coefficients of one level's eigenvectors, and gets their coefficients for the
/// level below. X and the workspace are column-major, and of one shape.
template <class R>
struct ApplyMerges {
    static constexpr const char* name = "apply_merges";
    Vectors vectors;
    std::vector<Range> merges;  ///< The rows of each that did not deflate.
    Index rotations = 0;
    /// At the top level X is not read, and its columns stand for these eigenvectors.
    std::vector<int> chosen{};

    [[nodiscard]] Cost cost(Shape /*table*/, Shape x, Shape /*work*/) const {
        double entries = 0;
        for (const Range& merge : merges) entries += Shape{merge.size(), merge.size()}.entries();
        return cost_of<R>(chosen.empty() ? 2 * entries * double(x.cols) : 0, 4 * x.entries(), 0.9,
                          double(merges.size()));
    }
    void cpu(Block<const double> table, Block<R> x, Block<R> work) const;
    void cuda(gpu::Stream& stream, Block<const double> table, Block<R> x, Block<R> work) const;

private:
    /// `generate(part, row, root)` fills a part of the square `room` with U's entries from there
    /// on.
    void multiply(const auto& run, const auto& generate, Block<R> room, Block<const R> x,
                  Block<R> product) const {
        for (const Range& merge : merges) {
            if (merge.empty()) continue;
            const Index side =
                round_up(ceil_div(merge.size(), ceil_div(merge.size(), room.rows)), 16);
            for (Index row = merge.begin; row < merge.end; row += side) {
                for (Index root = merge.begin; root < merge.end; root += side) {
                    const Block<R> u = room.sub(0, 0, std::min(side, merge.end - row),
                                                std::min(side, merge.end - root));
                    generate(u, row, root);
                    run(Gemm<R>{{1, R(root == merge.begin ? 0 : 1)}}, u, x.row_range(root, u.cols),
                        product.row_range(row, u.rows));
                }
            }
        }
    }
};

/// Its time depends on a real table, so its model learns from real calls.
template <class T>
void calibrate_apply_merges(const Workbench<T>& /*on*/, const auto& /*time*/) {}

}  // namespace inlay::codelets
