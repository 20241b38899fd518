#include "codelets/qr/form_triangle.hpp"
#include "codelets/vendor/kernel.cuh"

namespace inlay::codelets {
namespace {

using namespace kernel;

/// As many as fit among a kernel's parameters, which need no transfer of their own.
template <class S>
struct Taus {
    static constexpr Index capacity = 2048 / sizeof(S);
    S of_rows[capacity];
};

/// For the rows from `first` on.
template <class S>
__global__ void set_up_triangle(const __grid_constant__ Taus<S> taus, Index first, Block<S> gram,
                                Block<S> t) {
    for_each_entry(t, [&](Index row, Index col) {
        gram(row, col) = taus.of_rows[row] * gram(row, col);
        t(row, col) = first + row == col ? taus.of_rows[row] : S(0);
    });
}

}  // namespace

template <class T>
void FormTriangle<T>::cuda(gpu::Stream& stream, Block<T> gram, Block<T> t) const {
    using S = Native<T>;
    for (Index first = 0; first < t.rows; first += Taus<S>::capacity) {
        const Index count = std::min(Taus<S>::capacity, t.rows - first);
        Taus<S> taus{};
        std::transform(&tau[first], &tau[first] + count, taus.of_rows, scalar_on_device<T>);
        const Block<T> rows = t.row_range(first, count);
        launch(stream, set_up_triangle<S>, over_entries(rows), taus, first,
               on_device(gram.row_range(first, count)), on_device(rows));
    }
    solve.cuda(stream, gram, t);
}

INLAY_INSTANTIATE(FormTriangle);

}  // namespace inlay::codelets
