#pragma once

#include "algorithms/qr/qr.hpp"
#include "inlay/routines.hpp"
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

/// A = Q R.
template <class T>
struct Geqrf {
    using Result = void;
    static constexpr const char* name = "geqrf";
    static constexpr std::array operands{output<T>("A")};

    std::span<T> tau{};

    [[nodiscard]] auto terms() const { return std::tuple(PerRank(tau)); }
    [[nodiscard]] double flops(Shape a) const {
        return shrinking_flops<T>(a, std::min(a.rows, a.cols));
    }
    void check(const Argument& a) const;
    std::tuple<TiledMatrix<T>> tile(Call& call, const Argument& a) const;
    void submit(Graph& graph, const TiledMatrix<T>& a) const { Qr<T>::factor(graph, a, tau); }
};

/// C = op(Q) C, or C op(Q), from geqrf's reflectors.
template <class T>
struct Ormqr {
    using Result = void;
    static constexpr const char* name = is_complex<T> ? "unmqr" : "ormqr";
    static constexpr std::array operands{input<T>("A"), output<T>("C")};

    Side side = Side::left;
    Op op = Op::adjoint;
    std::span<const T> tau{};  ///< The ranks agree on its values in `tile`.

    [[nodiscard]] auto terms() const {
        return std::tuple(Agreed("the side", side), Agreed("the operation", op), PerRank(tau));
    }
    [[nodiscard]] double flops(Shape /*a*/, Shape c) const {
        return reflection_flops<T>(side == Side::left ? c : Shape{c.cols, c.rows}, tau.size());
    }
    void check(const Argument& a, const Argument& c) const;
    std::tuple<TiledMatrix<T>, TiledMatrix<T>> tile(Call& call, const Argument& a,
                                                    Argument c) const;
    void submit(Graph& graph, const TiledMatrix<T>& a, const TiledMatrix<T>& c) const {
        Qr<T>::multiply(graph, side, op, a, tau, c);
    }
};

/// geqrf's reflectors become the first columns of Q.
template <class T>
struct Orgqr {
    using Result = void;
    static constexpr const char* name = is_complex<T> ? "ungqr" : "orgqr";
    static constexpr std::array operands{output<T>("A")};

    std::span<const T> tau{};  ///< The ranks agree on its values in `tile`.

    [[nodiscard]] auto terms() const { return std::tuple(PerRank(tau)); }
    [[nodiscard]] double flops(Shape a) const { return shrinking_flops<T>(a, std::ssize(tau)); }
    void check(const Argument& a) const;
    std::tuple<TiledMatrix<T>> tile(Call& call, const Argument& a) const;
    void submit(Graph& graph, const TiledMatrix<T>& a) const { Qr<T>::form_q(graph, a, tau); }
};

/// op(A) X = B, by least squares or for the shortest X.
template <class T>
struct Gels {
    using Result = SolveStatus;
    static constexpr const char* name = "gels";
    static constexpr std::array operands{output<T>("A"), output<T>("B")};

    Op op = Op::none;

    [[nodiscard]] auto terms() const { return std::tuple(Agreed("the operation", op)); }
    [[nodiscard]] double flops(Shape a, Shape b) const {
        const Index order = std::min(a.rows, a.cols);
        return Geqrf<T>{}.flops(a) + reflection_flops<T>(b, order) +
               flop_weight<T> * Shape{order, order}.entries() * double(b.cols);
    }
    void check(const Argument& a, const Argument& b) const;
    std::tuple<TiledMatrix<T>, TiledMatrix<T>> tile(Call& call, Argument a,
                                                    const Argument& b) const;
    auto submit(Graph& graph, const TiledMatrix<T>& a, const TiledMatrix<T>& b) const {
        return [status = SolveStatus{Qr<T>::solve(graph, op, a, b)}] { return status; };
    }
};

}  // namespace inlay::routines
