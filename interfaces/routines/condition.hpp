#pragma once
// Estimates of 1 / (norm(A) norm(inverse(A))).

#include "algorithms/inverse/condition.hpp"
#include "algorithms/inverse/inverse_plan.hpp"
#include "interfaces/call/description.hpp"

namespace inlay::routines {

/// As a rule. It may take up to ten.
constexpr int solves_in_estimate = 4;

/// Where each solve is with so many triangles.
template <class T>
double flops_of_estimate(Shape a, int triangles) {
    return flop_weight<T> * solves_in_estimate * triangles * a.entries();
}

inline void require_norm(double norm) {
    require(std::isnan(norm) || norm >= 0, "the norm is {}, and must not be negative", norm);
}

inline void require_norm_of_sums(Norm kind) {
    require(kind == Norm::one || kind == Norm::infinity,
            "a condition number is estimated in the 1-norm or the infinity norm only");
}

inline auto giving_rcond(double rcond) {
    return [rcond] { return ConditionStatus{rcond}; };
}

/// From getrf's factors.
template <class T>
struct Gecon {
    using Result = ConditionStatus;
    static constexpr const char* name = "gecon";
    static constexpr Roles operands{input<T>("A")};

    Norm kind = Norm::one;
    double norm = 1;
    static constexpr std::tuple parameters{agreed("kind", &Gecon::kind, "the kind of norm"),
                                           agreed("norm", &Gecon::norm, "the norm")};

    [[nodiscard]] double flops(Shape a) const { return flops_of_estimate<T>(a, 2); }
    void check(const MatrixInfo& a) const {
        require_square(a);
        require_norm_of_sums(kind);
        require_norm(norm);
    }
    static constexpr auto plan = plan_estimate;
    auto submit(Graph& graph, const TiledMatrix<T>& a) const {
        return giving_rcond(Condition<T>::of_lu(graph, kind, a, norm));
    }
};

/// From potrf's factor.
template <class T>
struct Pocon {
    using Result = ConditionStatus;
    static constexpr const char* name = "pocon";
    static constexpr Roles operands{input<T>("A")};

    Triangle triangle = Triangle::lower;
    double norm = 1;
    static constexpr std::tuple parameters{agreed("triangle", &Pocon::triangle),
                                           agreed("norm", &Pocon::norm, "the norm")};

    [[nodiscard]] double flops(Shape a) const { return flops_of_estimate<T>(a, 2); }
    void check(const MatrixInfo& a) const {
        require_square(a);
        require_norm(norm);
    }
    static constexpr auto plan = plan_estimate;
    auto submit(Graph& graph, const TiledMatrix<T>& a) const {
        return giving_rcond(Condition<T>::of_cholesky(graph, triangle, a, norm));
    }
};

/// Of a triangle, whose norm it takes itself.
template <class T>
struct Trcon {
    using Result = ConditionStatus;
    static constexpr const char* name = "trcon";
    static constexpr Roles operands{input<T>("A")};

    Norm kind = Norm::one;
    Triangle triangle = Triangle::upper;
    Diagonal diagonal = Diagonal::non_unit;
    static constexpr std::tuple parameters{agreed("kind", &Trcon::kind, "the kind of norm"),
                                           agreed("triangle", &Trcon::triangle),
                                           agreed("diagonal", &Trcon::diagonal)};

    [[nodiscard]] double flops(Shape a) const { return flops_of_estimate<T>(a, 1); }
    void check(const MatrixInfo& a) const {
        require_square(a);
        require_norm_of_sums(kind);
    }
    static constexpr auto plan = plan_estimate;
    auto submit(Graph& graph, const TiledMatrix<T>& a) const {
        return giving_rcond(Condition<T>::of_triangle(graph, kind, triangle, diagonal, a));
    }
};

}  // namespace inlay::routines
