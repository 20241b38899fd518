#pragma once

#include "algorithms/cholesky/cholesky.hpp"
#include "inlay/routines.hpp"
#include "interfaces/call/description.hpp"

namespace inlay::routines {

/// A = L L^H, or U^H U.
template <class T>
struct Potrf {
    using Result = CholeskyStatus;
    static constexpr const char* name = "potrf";
    static constexpr std::array operands{output<T>("A")};

    Triangle triangle = Triangle::lower;

    [[nodiscard]] auto terms() const { return std::tuple(Agreed("the triangle", triangle)); }
    [[nodiscard]] Triangle written_triangle() const { return triangle; }
    [[nodiscard]] double flops(Shape a) const {
        return flop_weight<T> * a.entries() * double(a.rows) / 3;
    }
    void check(const Argument& a) const;
    std::tuple<TiledMatrix<T>, PanelWidth> tile(Call& call, const Argument& a) const;
    auto submit(Graph& graph, const TiledMatrix<T>& a, PanelWidth width = {}) const {
        return [diagonal =
                    factor_cholesky(graph, seen_as_lower(triangle, a), Precision::fp32, width)] {
            return CholeskyStatus{first_bad_minor(*diagonal)};
        };
    }
};

/// B = inverse(A) B, from potrf's factor.
template <class T>
struct Potrs {
    using Result = void;
    static constexpr const char* name = "potrs";
    static constexpr std::array operands{input<T>("A"), output<T>("B")};

    Triangle triangle = Triangle::lower;

    [[nodiscard]] auto terms() const { return std::tuple(Agreed("the triangle", triangle)); }
    [[nodiscard]] double flops(Shape a, Shape b) const {
        return flop_weight<T> * 2 * a.entries() * double(b.cols);
    }
    void check(const Argument& a, const Argument& b) const;
    std::tuple<TiledMatrix<T>, TiledMatrix<T>> tile(Call& call, const Argument& a,
                                                    const Argument& b) const;
    void submit(Graph& graph, const TiledMatrix<T>& a, const TiledMatrix<T>& b) const {
        solve_with_cholesky(graph, triangle, a, b);
    }
};

/// potrf, and then potrs if A is positive definite.
template <class T>
struct Posv {
    using Result = CholeskyStatus;
    static constexpr const char* name = "posv";
    static constexpr std::array operands{output<T>("A"), output<T>("B")};

    Triangle triangle = Triangle::lower;

    [[nodiscard]] auto terms() const { return std::tuple(Agreed("the triangle", triangle)); }
    [[nodiscard]] Triangle written_triangle() const { return triangle; }
    [[nodiscard]] double flops(Shape a, Shape b) const {
        return Potrf<T>{}.flops(a) + Potrs<T>{}.flops(a, b);
    }
    void check(const Argument& a, const Argument& b) const;
    std::tuple<TiledMatrix<T>, TiledMatrix<T>, PanelWidth> tile(Call& call, const Argument& a,
                                                                const Argument& b) const;
    auto submit(Graph& graph, const TiledMatrix<T>& a, const TiledMatrix<T>& b,
                PanelWidth width = {}) const {
        return [status = CholeskyStatus{solve_if_definite(graph, triangle, a, b, width)}] {
            return status;
        };
    }
};

}  // namespace inlay::routines
