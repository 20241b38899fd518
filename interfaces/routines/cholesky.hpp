#pragma once

#include "algorithms/cholesky/cholesky.hpp"
#include "inlay/routines.hpp"
#include "interfaces/call/description.hpp"
#include "interfaces/routines/direct_solvers.hpp"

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

    [[nodiscard]] std::optional<DirectNeeds> direct_needs(Shape a) const {
        if (a.rows > widest_direct) return {};
        return DirectNeeds{codelets::FactorCholesky<T>{}.cost(a)};
    }
    CholeskyStatus direct(auto& run) const {
        return factor_definite_directly(run, triangle, run.template operand<T>(0));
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

    [[nodiscard]] std::optional<DirectNeeds> direct_needs(Shape a, Shape b) const {
        if (b.cols > widest_direct) return {};
        return DirectNeeds{cost_of<T>(flops(a, b) / flop_weight<T>, a.entries())};
    }
    void direct(auto& run) const {
        solve_definite_directly(run, triangle, run.template operand<T>(0),
                                run.template operand<T>(1));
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

    [[nodiscard]] std::optional<DirectNeeds> direct_needs(Shape a, Shape b) const {
        return Potrs<T>{}.direct_needs(a, b) ? Potrf<T>{}.direct_needs(a) : std::nullopt;
    }
    CholeskyStatus direct(auto& run) const {
        const CholeskyStatus status = Potrf<T>{triangle}.direct(run);
        if (status.positive_definite()) Potrs<T>{triangle}.direct(run);
        return status;
    }
};

}  // namespace inlay::routines
