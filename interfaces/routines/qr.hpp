#pragma once

#include "algorithms/qr/qr.hpp"
#include "algorithms/qr/qr_plan.hpp"
#include "interfaces/call/description.hpp"

namespace inlay::routines {

/// Of so many reflectors, each one row shorter than the last, on a matrix of this shape.
template <class T>
double reflection_flops(Shape c, std::size_t reflectors) {
    const auto k = double(reflectors);
    return flop_weight<T> * double(c.cols) * k * (4 * double(c.rows) - 2 * k);
}

/// The same where each is also applied to one column fewer.
template <class T>
double shrinking_flops(Shape a, Index reflectors) {
    const auto k = double(reflectors);
    return flop_weight<T> * k * (4 * a.entries() - 2 * double(a.rows + a.cols) * k + 4 * k * k / 3);
}

inline void require_reflectors(const MatrixInfo& a, Index count) {
    require(count >= 0 && count <= a.steps(), "{}, so it cannot hold {} reflectors", a, count);
}

/// A = Q R.
template <class T>
struct Geqrf {
    using Result = void;
    static constexpr const char* name = "geqrf";
    static constexpr Roles operands{output<T>("A")};

    std::span<T> tau{};
    static constexpr std::tuple parameters{vector("tau", &Geqrf::tau)};

    [[nodiscard]] double flops(Shape a) const {
        return shrinking_flops<T>(a, std::min(a.rows, a.cols));
    }
    static void check(const MatrixInfo& /*a*/) {}
    static Plan plan(const Target& target, const MatrixInfo& a) { return plan_qr(target, a); }
    void submit(Graph& graph, const TiledMatrix<T>& a) const { Qr<T>::factor(graph, a, tau); }
};

/// C = op(Q) C, or C op(Q), from geqrf's reflectors.
template <class T>
struct Ormqr {
    using Result = void;
    static constexpr const char* name = is_complex<T> ? "unmqr" : "ormqr";
    static constexpr Roles operands{input<T>("A"), output<T>("C")};

    Side side = Side::left;
    Op op = Op::adjoint;
    std::span<const T> tau{};
    static constexpr std::tuple parameters{agreed("side", &Ormqr::side),
                                           agreed("op", &Ormqr::op, "the operation"),
                                           vector("tau", &Ormqr::tau, Length::any)};

    [[nodiscard]] double flops(Shape /*a*/, Shape c) const {
        return reflection_flops<T>(side == Side::left ? c : Shape{c.cols, c.rows}, tau.size());
    }
    void check(const MatrixInfo& a, const MatrixInfo& c) const {
        require(a.rows == (side == Side::left ? c.rows : c.cols),
                "{}, so Q has that many rows, and does not fit where {}", a, c);
        require_reflectors(a, std::ssize(tau));
    }
    [[nodiscard]] Plan plan(const Target& target, const MatrixInfo& a, const MatrixInfo& c) const {
        Plan plan = plan_qr(target, a, c, side);
        plan.tilings.front().insist = false;
        return plan;
    }
    void submit(Graph& graph, const TiledMatrix<T>& a, const TiledMatrix<T>& c) const {
        Qr<T>::multiply(graph, side, op, a, tau, c);
    }
};

/// geqrf's reflectors become the first columns of Q.
template <class T>
struct Orgqr {
    using Result = void;
    static constexpr const char* name = is_complex<T> ? "ungqr" : "orgqr";
    static constexpr Roles operands{output<T>("A")};

    std::span<const T> tau{};
    static constexpr std::tuple parameters{vector("tau", &Orgqr::tau, Length::any)};

    [[nodiscard]] double flops(Shape a) const { return shrinking_flops<T>(a, std::ssize(tau)); }
    void check(const MatrixInfo& a) const {
        require(a.rows >= a.cols, "{}, and Q has no more columns than rows", a);
        require_reflectors(a, std::ssize(tau));
    }
    static Plan plan(const Target& target, const MatrixInfo& a) { return plan_qr(target, a); }
    void submit(Graph& graph, const TiledMatrix<T>& a) const { Qr<T>::form_q(graph, a, tau); }
};

/// op(A) X = B, by least squares or for the shortest X.
template <class T>
struct Gels {
    using Result = SolveStatus;
    static constexpr const char* name = "gels";
    static constexpr Roles operands{output<T>("A"), output<T>("B")};

    Op op = Op::none;
    static constexpr std::tuple parameters{agreed("op", &Gels::op, "the operation")};

    [[nodiscard]] double flops(Shape a, Shape b) const {
        const Index order = std::min(a.rows, a.cols);
        return Geqrf<T>{}.flops(a) + reflection_flops<T>(b, order) +
               flop_weight<T> * Shape{order, order}.entries() * double(b.cols);
    }
    static void check(const MatrixInfo& a, const MatrixInfo& b) {
        const Index longer = std::max(a.rows, a.cols);
        require(b.rows == longer, "{} and {}: B must have {} rows, to hold the solution too", a, b,
                longer);
    }
    static Plan plan(const Target& target, const MatrixInfo& a, const MatrixInfo& b) {
        const bool wide = a.rows < a.cols;
        Plan plan = plan_qr(target, a.transposed_if(wide), b);
        plan.tilings.front().of_transpose = wide;
        return plan;
    }
    auto submit(Graph& graph, const TiledMatrix<T>& a, const TiledMatrix<T>& b) const {
        return [status = SolveStatus{Qr<T>::solve(graph, op, a, b)}] { return status; };
    }
};

}  // namespace inlay::routines
