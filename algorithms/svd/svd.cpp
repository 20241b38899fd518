#include "algorithms/svd/svd.hpp"

#include "algorithms/blas/gemm.hpp"
#include "algorithms/blas/syrk.hpp"
#include "algorithms/blas/trsm.hpp"
#include "algorithms/common/norm.hpp"
#include "algorithms/eigen/slabs.hpp"
#include "algorithms/qr/qr.hpp"
#include "algorithms/svd/decomposition.hpp"
#include "algorithms/svd/rank.hpp"
#include "algorithms/svd/svd_plan.hpp"

namespace inlay {
namespace {

/// A copy of a matrix that is not wide, away from overflow and underflow. It is Q times a core: its
/// own R, if `by_qr`, and otherwise itself.
template <class T>
class TallCopy {
public:
    TallCopy(Graph& graph, const TiledMatrix<T>& a, bool by_qr, PanelWidth width)
        : graph_(graph),
          by_qr_(by_qr),
          width_(width),
          a_(by_qr ? graph.matrix_like<T>(a) : slabs(a.shape())) {
        copy(graph, a, a_);
        exponent_ = scale_into_range(graph, a_, safe_exponent<T>);
    }

    [[nodiscard]] bool is_finite() const { return exponent_.has_value(); }
    /// The copy is the matrix over this power of two.
    [[nodiscard]] int exponent() const { return exponent_.value_or(0); }
    [[nodiscard]] TiledMatrix<T> r() const { return a_.row_range(a_.all_cols()); }
    [[nodiscard]] Index core_rows() const { return by_qr_ ? a_.cols() : a_.rows(); }

    /// Of the core, once. With `b`, that becomes Q^H B.
    Decomposition<T> decompose(Index vectors, const TiledMatrix<T>* b = nullptr) {
        if (!by_qr_) return {graph_, a_, width_, vectors};
        tau_ = Qr<T>::factor(graph_, a_, {}, b);
        const TiledMatrix<T> core = slabs(r().shape());
        Triangles<T>::copy_among_zeros(graph_, Triangle::upper, Diagonal::non_unit, r(), core);
        graph_.end_stage("QR");
        return {graph_, core, width_, std::min(vectors, core.cols())};
    }

    /// Z = Q Z.
    void apply_q(const TiledMatrix<T>& z) const {
        if (by_qr_) Qr<T>::multiply(graph_, Side::left, Op::none, a_, tau_.wait(graph_), z);
    }
    /// Lets `form` write columns that belong to the core, and makes them the whole matrix's.
    /// Further columns of Z complete them.
    void form_through_q(const TiledMatrix<T>& z, const auto& form) const {
        if (z.empty()) return;
        const Index order = core_rows();
        surround_with_identity(graph_, z, order);
        form(z.sub({0, order}, {0, std::min(order, z.cols())}));
        apply_q(z);
        if (by_qr_) graph_.end_stage("QR's reflectors");
    }
    void form_left(const Decomposition<T>& core, const TiledMatrix<T>& z) const {
        form_through_q(z, [&](const TiledMatrix<T>& top) { core.form(Side::left, top); });
    }

    void deliver(const Decomposition<T>& core, std::span<Real<T>> values) const {
        std::ranges::transform(core.values(), values.begin(), [&](double value) {
            return Real<T>(std::ldexp(value, exponent()));
        });
    }

private:
    [[nodiscard]] TiledMatrix<T> slabs(Shape shape) const {
        return matrix_of_slabs<T>(graph_, shape, width_.value_or(shape.cols));
    }

    Graph& graph_;
    bool by_qr_;
    PanelWidth width_;
    TiledMatrix<T> a_;
    std::optional<int> exponent_;
    HostDiagonal<T> tau_;
};

template <class T>
void give_nans(Graph& graph, std::span<Real<T>> values, const TiledMatrix<T>& one,
               const TiledMatrix<T>& other) {
    std::ranges::fill(values, std::numeric_limits<Real<T>>::quiet_NaN());
    fill_with_nans(graph, one);
    fill_with_nans(graph, other);
}

/// P = X diag(values) X^H, with both triangles exact mirror images. X is overwritten.
template <class T>
void form_hermitian(Graph& graph, const TiledMatrix<T>& x, Column values, const TiledMatrix<T>& p) {
    for (double& value : values) value = std::sqrt(value);
    scale_rows(graph, values, x.transposed(), x.transposed());
    syrk<T>(graph, {Triangle::lower, 1, 0, true}, x, p);
    Triangles<T>::copy(graph, Triangle::upper, p.adjoint(), p, OnDiagonal::unchanged);
}

/// B = X diag(1 / values) Y B, for as many values as X has columns.
template <class T>
void multiply_by_pseudoinverse(Graph& graph, const TiledMatrix<T>& x, Column values,
                               const TiledMatrix<T>& y, const TiledMatrix<T>& b) {
    const TiledMatrix<T> weights = graph.matrix_like<T>(b).row_range(x.all_cols());
    for (double& value : values) value = 1 / value;
    gemm<T, T>(graph, 1, y, b, 0, weights);
    scale_rows(graph, values, weights, weights);
    gemm<T, T>(graph, 1, x, weights, 0, b);
}

/// B's top square of rows becomes the shortest Y for R Y = B, or for R^H Y = B. Returns the rank.
template <class T>
Index solve_with_core(Graph& graph, const TiledMatrix<T>& r, const Decomposition<T>& core,
                      bool adjoint, double rcond, const TiledMatrix<T>& b, PanelWidth width) {
    const Column& values = core.values();
    // A subnormal value has no reciprocal.
    const double least = std::max(rcond * values.front(), std::numeric_limits<double>::min());
    Index rank = std::ranges::count_if(values, [&](double value) { return value > least; });
    if (rcond < 0) rank = rank_above_rounding(graph, values, r, width.value_or(r.cols()));
    if (!graph.has_entries()) rank = r.cols();
    // A value far below the largest may have become 0, while R still has that part of A.
    if ((rank == r.rows() || rcond == 0) && first_zero(diagonal_of(graph, r)) == 0) {
        trsm(graph, adjoint ? Triangle::lower : Triangle::upper, Diagonal::non_unit,
             adjoint ? r.adjoint() : r, b);
        return r.rows();
    }
    if (rank == 0 || b.empty()) {
        scale(graph, 0, b);
    } else {
        const TiledMatrix<T> u = core.formed(Side::left, rank);
        const TiledMatrix<T> v = core.formed(Side::right, rank).conjugate();
        multiply_by_pseudoinverse(graph, adjoint ? u : v, values, (adjoint ? v : u).adjoint(), b);
    }
    return rank;
}

}  // namespace

template <class T>
void SingularValueProblems<T>::decompose(Graph& graph, const TiledMatrix<T>& a,
                                         std::span<Real<T>> values, const TiledMatrix<T>& u,
                                         const TiledMatrix<T>& vh, PanelWidth width) {
    if (a.rows() < a.cols())
        return decompose(graph, a.transposed(), values, vh.transposed(), u.transposed(), width);
    if (a.empty()) return Triangles<T>::set_identity(graph, u);
    TallCopy<T> tall(graph, a, reduces_by_qr(a.shape()), width);
    if (!tall.is_finite()) return give_nans(graph, values, u, vh);
    const Decomposition<T> core =
        tall.decompose(std::max(u.empty() ? 0 : u.cols(), vh.empty() ? 0 : vh.rows()));
    tall.deliver(core, values);
    core.form(Side::right, vh.transposed());
    tall.form_left(core, u);
}

// From A = L diag(values) W^T, U is L W^T. P is L diag(values) L^H on the left, and on the right
// the transpose of W diag(values) W^H.
template <class T>
void SingularValueProblems<T>::polar(Graph& graph, Side side, const TiledMatrix<T>& a,
                                     const TiledMatrix<T>& u, const TiledMatrix<T>& p,
                                     PanelWidth width) {
    if (a.rows() < a.cols()) {
        return polar(graph, side == Side::left ? Side::right : Side::left, a.transposed(),
                     u.transposed(), p.transposed(), width);
    }
    if (a.empty()) return scale(graph, 0, p);
    TallCopy<T> tall(graph, a, reduces_by_qr(a.shape()), width);
    if (!tall.is_finite()) return give_nans<T>(graph, {}, u, p);
    const Index n = a.cols();
    const Decomposition<T> core = tall.decompose(n);
    TiledMatrix<T> left = core.formed(Side::left, n);
    const TiledMatrix<T> w = core.formed(Side::right, n);
    tall.form_through_q(
        u, [&](const TiledMatrix<T>& top) { gemm<T, T>(graph, 1, left, w.transposed(), 0, top); });
    if (p.empty()) return;
    if (side == Side::left && left.rows() < a.rows()) {
        const TiledMatrix<T> of_core = std::exchange(left, graph.matrix_like<T>(u));
        tall.form_through_q(left, [&](const TiledMatrix<T>& top) { copy(graph, of_core, top); });
    }
    side == Side::left ? form_hermitian(graph, left, core.values(), p)
                       : form_hermitian(graph, w, core.values(), p.transposed());
    scale_by_power_of_two(graph, tall.exponent(), p);
}

// A, or if it is wide its adjoint, is Q R. R's vectors are formed only if its rank is not full.
template <class T>
Index SingularValueProblems<T>::least_squares(Graph& graph, const TiledMatrix<T>& a,
                                              const TiledMatrix<T>& b, std::span<Real<T>> values,
                                              double rcond, const TiledMatrix<T>& vh,
                                              PanelWidth width) {
    const TiledMatrix<T> x = b.row_range(a.all_cols());
    if (a.empty()) {
        scale(graph, 0, x);
        return 0;
    }
    const bool wide = a.rows() < a.cols();
    TallCopy<T> tall(graph, wide ? a.adjoint() : a, true, width);
    if (!tall.is_finite()) {
        give_nans(graph, values, b, vh);
        return 0;
    }
    const int of_b =
        scale_into_range(graph, b.row_range(a.all_rows()), safe_exponent<T>).value_or(0);

    const Index order = tall.core_rows();
    const Decomposition<T> core = tall.decompose(order, wide ? nullptr : &b);
    tall.deliver(core, values);
    const Index rank =
        solve_with_core(graph, tall.r(), core, wide, rcond, b.row_range({0, order}), width);
    if (wide) {
        scale(graph, 0, b.below(order));
        tall.apply_q(b);
        tall.form_left(core, vh.transposed());
        if (is_complex<T>) conjugate_entries(graph, vh);
    } else {
        core.form(Side::right, vh.transposed());
    }
    scale_by_power_of_two(graph, of_b - tall.exponent(), x);
    scale_by_power_of_two(graph, of_b, b.below(x.rows()));
    return rank;
}

INLAY_INSTANTIATE(SingularValueProblems);

}  // namespace inlay
