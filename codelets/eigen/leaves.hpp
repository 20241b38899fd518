#pragma once
// The small matrices at the bottom of divide and conquer.

#include <vector>

#include "codelets/base/runner.hpp"
#include "codelets/blas/gemm.hpp"
#include "runtime/base/index_set.hpp"

namespace inlay::codelets {

/// Solves some leaves by LAPACK, also where a GPU's worker runs it. A row of the column-major tile
/// gets an eigenvalue, and the first and last entry of its eigenvector. If there are more columns,
/// they get each leaf's eigenvectors, in its rows. Other leaves' rows get zeros.
///
/// An upper bidiagonal matrix's leaves give singular values and right vectors, and in as many
/// columns more the left ones. Each but the matrix's last is taken with zeros in its last row.
struct SolveLeaves {
    static constexpr bool divisible = true;
    enum Column { value, first, last, vectors };

    bool bidiagonal;
    std::vector<double> diagonal;
    std::vector<double> beside;
    std::vector<Range> leaves;
    const char* name = bidiagonal ? "solve_bidiagonal_leaves" : "solve_leaves";

    [[nodiscard]] Cost cost(Shape found) const {
        constexpr double for_an_entry = 2000;  // as long as LAPACK takes, at this size
        double entries = 0;
        for (const Range& leaf : leaves) entries += Shape{leaf.size(), leaf.size()}.entries();
        return cost_of<double>(for_an_entry * entries, found.entries());
    }
    void cpu(Block<double> found) const;
    void cuda(gpu::Stream& stream, Block<double> found) const;
};

/// Z = Q X, where Q is block diagonal with the leaves' eigenvectors.
template <class R>
struct ApplyLeaves {
    static constexpr const char* name = "apply_leaves";
    std::vector<Range> leaves;

    [[nodiscard]] Cost cost(Shape vectors, Shape x, Shape /*z*/) const {
        return cost_of<R>(2 * vectors.entries() * double(x.cols), 2 * x.entries(), 0.7,
                          double(leaves.size()));
    }
    void cpu(Block<const R> vectors, Block<const R> x, Block<R> z) const;
    void cuda(gpu::Stream& stream, Block<const R> vectors, Block<const R> x, Block<R> z) const;

private:
    void multiply(const auto& run, Block<const R> vectors, Block<const R> x, Block<R> z) const {
        for (const auto [top, end] : leaves) {
            const Index order = end - top;
            run(Gemm<R>{{1, 0}}, vectors.sub(top, 0, order, order), x.row_range(top, order),
                z.row_range(top, order));
        }
    }
};

template <class T>
void calibrate_leaves(const Workbench<T>& on, const auto& time) {
    if constexpr (std::is_floating_point_v<T>) {
        const Range leaf{0, on.thin.cols() / 2};
        time(ApplyLeaves<T>{cut_up({0, on.height}, leaf.size())},
             read(on.thin.sub({0, on.height}, leaf)), read(on.panel), write(on.tile));
    }
}

}  // namespace inlay::codelets
