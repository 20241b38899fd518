#include "codelets/ldl/update_ldl.hpp"

#include <atomic>
#include <vector>

#include "codelets/vendor/blas.hpp"
#include "runtime/base/crew.hpp"

namespace inlay::codelets {
namespace ldl {

/// The update of a column-major A.
template <class T>
struct TriangleUpdate {
    static constexpr Index leaf = 48;

    bool lower;
    Block<const T> l;
    Block<const T> w;
    Block<T> a;

    void multiply(Range rows, Range cols, T beta, Block<T> target) const {
        blas::gemm(T(-1), l.row_range(rows.begin, rows.size()),
                   w.row_range(cols.begin, cols.size()).transposed(), beta, target);
    }
    /// These columns, as far as the triangle has them within `rows`.
    void on_columns(Range cols, Range rows) const {
        const Range beyond = lower ? Range{cols.end, rows.end} : Range{rows.begin, cols.begin};
        if (!beyond.empty())
            multiply(beyond, cols, 1, a.sub(beyond.begin, cols.begin, beyond.size(), cols.size()));
        if (cols.size() <= leaf) return on_square(cols);
        const Index middle = cols.begin + round_up(cols.size() / 2, leaf);
        on_columns({cols.begin, middle}, cols);
        on_columns({middle, cols.end}, cols);
    }
    /// GEMM would write the other triangle.
    void on_square(Range range) const {
        const Index side = range.size();
        std::vector<T> entries(side * side);
        const Block<T> product{entries.data(), side, side, side};
        multiply(range, range, 0, product);
        for (Index j = 0; j < side; ++j) {
            for (Index i = lower ? j : 0; i < (lower ? side : j + 1); ++i)
                a(range.begin + i, range.begin + j) += product(i, j);
        }
    }
};

}  // namespace ldl

// The crew takes strips of columns in turn, the longest first.
template <class T>
void UpdateLdl<T>::cpu(Block<const T> l, Block<const T> w, Block<T> a) const {
    if (a.row_major) return UpdateLdl{opposite(triangle)}.cpu(w, l, a.transposed());
    const ldl::TriangleUpdate<T> update{triangle == Triangle::lower, l, w, a};
    constexpr Index strips_for_each = 3;
    constexpr Index widest = 384;
    const Index width =
        std::min(widest, round_up(ceil_div(a.cols, strips_for_each * Crew::size()), update.leaf));
    std::atomic<Index> taken = 0;
    Crew::divide(a.cols, [&](int /*part*/, Range /*cols*/) {
        for (Index first = 0; (first = taken.fetch_add(width)) < a.cols;) {
            const Index end = std::min(first + width, a.cols);
            update.on_columns(
                update.lower ? Range{first, end} : Range{a.cols - end, a.cols - first},
                {0, a.rows});
        }
    });
}

INLAY_INSTANTIATE(UpdateLdl);

}  // namespace inlay::codelets
