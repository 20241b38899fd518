#pragma once

#include "algorithms/svd/svd.hpp"
#include "algorithms/svd/svd_plan.hpp"
#include "interfaces/routines/qr.hpp"

namespace inlay::routines {

/// As LAPACK's one-stage method counts them, whatever is done. Each side has so many vectors.
template <class T>
double svd_flops(Shape a, Index on_left, Index on_right) {
    const auto steps = double(std::min(a.rows, a.cols));
    const double vectors = double(a.rows) * double(on_left) + double(a.cols) * double(on_right);
    return flop_weight<T> * steps * (4 * a.entries() - 4 * steps * steps / 3 + 2 * vectors);
}

inline Index wanted_vectors(Shape z) {
    return std::min(z.rows, z.cols);
}

/// An output that has no entries is not wanted.
inline void require_shape_if_wanted(const MatrixInfo& a, const MatrixInfo& output, Shape shape) {
    require(output.steps() == 0 || output.shape() == shape,
            "{} and {}: {} must be {} x {}, or empty", a, output, output.name, shape.rows,
            shape.cols);
}

/// A = U diag(values) Vh.
template <class T>
struct Svd {
    using Result = void;
    static constexpr const char* name = "svd";
    static constexpr Roles operands{input<T>("A"), output<T>("U"), output<T>("Vh")};

    std::span<Real<T>> values{};
    static constexpr std::tuple parameters{vector("values", &Svd::values)};

    [[nodiscard]] double flops(Shape a, Shape u, Shape vh) const {
        return svd_flops<T>(a, wanted_vectors(u), wanted_vectors(vh));
    }
    static void check(const MatrixInfo& a, const MatrixInfo& u, const MatrixInfo& vh) {
        require(u.steps() == 0 || (u.rows == a.rows && u.cols <= a.rows),
                "{} and {}: U must have {} rows, and no more columns", a, u, a.rows);
        require(vh.steps() == 0 || (vh.cols == a.cols && vh.rows <= a.cols),
                "{} and {}: Vh must have {} columns, and no more rows", a, vh, a.cols);
    }
    static Plan plan(const Target& target, const MatrixInfo& a, const MatrixInfo& u,
                     const MatrixInfo& vh) {
        return plan_svd(target, a, u, vh);
    }
    void submit(Graph& graph, const TiledMatrix<T>& a, const TiledMatrix<T>& u,
                const TiledMatrix<T>& vh, PanelWidth width) const {
        SingularValueProblems<T>::decompose(graph, a, values, u, vh, width);
    }
};

/// A = U P, or P U.
template <class T>
struct Polar {
    using Result = void;
    static constexpr const char* name = "polar";
    static constexpr Roles operands{input<T>("A"), output<T>("U"), output<T>("P")};

    Side side = Side::right;
    static constexpr std::tuple parameters{agreed("side", &Polar::side)};

    [[nodiscard]] double flops(Shape a, Shape /*u*/, Shape p) const {
        const Index steps = std::min(a.rows, a.cols);
        return svd_flops<T>(a, steps, steps) +
               flop_weight<T> * double(steps) * (2 * a.entries() + p.entries());
    }
    void check(const MatrixInfo& a, const MatrixInfo& u, const MatrixInfo& p) const {
        require(u.shape() == a.shape(), "{} and {}: they must have one shape", a, u);
        const Index order = side == Side::left ? a.rows : a.cols;
        require_shape_if_wanted(a, p, {order, order});
    }
    static Plan plan(const Target& target, const MatrixInfo& a, const MatrixInfo& u,
                     const MatrixInfo& p) {
        return plan_polar(target, a, u, p);
    }
    void submit(Graph& graph, const TiledMatrix<T>& a, const TiledMatrix<T>& u,
                const TiledMatrix<T>& p, PanelWidth width) const {
        SingularValueProblems<T>::polar(graph, side, a, u, p, width);
    }
};

/// The shortest X that makes A X - B least, for an A of any rank. Vh is for LAPACK's gelss.
template <class T>
struct Gelsd {
    using Result = RankStatus;
    static constexpr const char* name = "gelsd";
    static constexpr Roles operands{input<T>("A"), output<T>("B"), output<T>("Vh")};

    std::span<Real<T>> values{};
    double rcond = -1;
    static constexpr std::tuple parameters{vector("values", &Gelsd::values),
                                           agreed("rcond", &Gelsd::rcond)};

    [[nodiscard]] double flops(Shape a, Shape b, Shape vh) const {
        const Index order = std::min(a.rows, a.cols);
        return Gels<T>{}.flops(a, b) + svd_flops<T>({order, order}, 0, wanted_vectors(vh));
    }
    void check(const MatrixInfo& a, const MatrixInfo& b, const MatrixInfo& vh) const {
        Gels<T>::check(a, b);
        require_shape_if_wanted(a, vh, {a.steps(), a.cols});
        require(!std::isnan(rcond), "rcond is not a number");
    }
    static Plan plan(const Target& target, const MatrixInfo& a, const MatrixInfo& b,
                     const MatrixInfo& vh) {
        return plan_least_squares(target, a, b, vh);
    }
    auto submit(Graph& graph, const TiledMatrix<T>& a, const TiledMatrix<T>& b,
                const TiledMatrix<T>& vh, PanelWidth width) const {
        const RankStatus status{
            SingularValueProblems<T>::least_squares(graph, a, b, values, rcond, vh, width)};
        return [status] { return status; };
    }
};

}  // namespace inlay::routines
