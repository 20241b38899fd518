#pragma once

#include <optional>

#include "algorithms/common/entrywise.hpp"
#include "algorithms/common/plan.hpp"
#include "algorithms/eigen/divide_and_conquer.hpp"
#include "algorithms/svd/upper_band.hpp"

namespace inlay {

/// A = U diag(values) W^T, where U and W are unitary. W is the conjugate of the usual V, so that
/// the transpose of A only exchanges the two. They are kept as products, and formed on demand.
template <class T>
class Decomposition {
public:
    /// Waits for the values. A is finite and not wide, and is overwritten. Its tiles are
    /// slabs of the plan's width, or it is one tile if there is none. `vectors` is the most columns
    /// of U or W that will be formed.
    Decomposition(Graph& graph, const TiledMatrix<T>& a, PanelWidth width, Index vectors);

    /// Descending.
    [[nodiscard]] const std::vector<double>& values() const { return values_; }
    /// The target becomes the first columns of U for the left side, or of W.
    void form(Side side, const TiledMatrix<T>& target) const;
    /// So many of them, in a new matrix.
    [[nodiscard]] TiledMatrix<T> formed(Side side, Index count) const;

private:
    struct Stages {
        UpperBandReduction<T> band;
        BulgeChase<T> bidiagonal;
        DivideAndConquer solved;
    };
    void decompose_in_stages(const TiledMatrix<T>& a, Index width, bool keeps_vectors);
    void decompose_by_lapack(const TiledMatrix<T>& a, Index vectors);
    /// False if its result would not be accurate. It only reads A.
    bool decompose_by_cusolver(const TiledMatrix<T>& a, Index vectors);

    Graph& graph_;
    Shape shape_;
    PanelWidth width_;
    std::vector<double> values_;
    std::optional<Stages> stages_;
    std::vector<TiledMatrix<T>> from_vendor_;  // U and W
};

/// Z's top left square of this order is the caller's to fill. The rest of Z becomes the identity's.
template <class T>
void surround_with_identity(Graph& graph, const TiledMatrix<T>& z, Index order) {
    const Range beyond{std::min(order, z.cols()), z.cols()};
    scale(graph, 0, z.below(order).col_range({0, beyond.begin}));
    scale(graph, 0, z.sub({0, order}, beyond));
    Triangles<T>::set_identity(graph, z.below(order).col_range(beyond));
}

}  // namespace inlay
