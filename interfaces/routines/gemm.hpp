#pragma once

#include "algorithms/blas/blas_plan.hpp"
#include "algorithms/blas/gemm.hpp"
#include "codelets/blas/gemm.hpp"
#include "interfaces/call/description.hpp"

namespace inlay::routines {

/// C = alpha A B + beta C.
template <class In, class Out = In>
struct Gemm {
    using Result = void;
    static constexpr const char* name = "gemm";
    static constexpr Roles operands{input<In>("A"), input<In>("B"), output<Out>("C")};

    Compute<Out> alpha = 1;
    Compute<Out> beta = 1;
    Math math = Math::exact;
    static constexpr std::tuple parameters{
        agreed("alpha", &Gemm::alpha), agreed("beta", &Gemm::beta), agreed("math", &Gemm::math)};

    [[nodiscard]] auto unread() const {
        const Compute<Out> zero = 0;
        return std::array{alpha == zero, alpha == zero, beta == zero};
    }
    [[nodiscard]] double flops(Shape a, Shape /*b*/, Shape c) const {
        return flop_weight<In> * 2 * c.entries() * double(a.cols);
    }
    static void check(const MatrixInfo& a, const MatrixInfo& b, const MatrixInfo& c) {
        require(a.cols == b.rows, "{} and {}: the inner dimensions differ", a, b);
        require_product(c, {a.rows, b.cols});
    }
    static Plan plan(const Target& target, const MatrixInfo& a, const MatrixInfo& b,
                     const MatrixInfo& c) {
        using Codelet = codelets::Gemm<In, Out>;
        return plan_gemm(target, a, b, c, std::bind_front(&Codelet::cost, Codelet{}));
    }
    void submit(Graph& graph, const TiledMatrix<In>& a, const TiledMatrix<In>& b,
                const TiledMatrix<Out>& c) const {
        gemm(graph, alpha, a, b, beta, c, math);
    }
};

}  // namespace inlay::routines
