#pragma once

#include "algorithms/blas/gemm.hpp"
#include "interfaces/call/description.hpp"

namespace inlay::routines {

/// C = alpha A B + beta C.
template <class In, class Out = In>
struct Gemm {
    using Result = void;
    static constexpr const char* name = "gemm";
    static constexpr std::array operands{input<In>("A"), input<In>("B"), output<Out>("C")};

    Compute<Out> alpha = 1;
    Compute<Out> beta = 1;
    Math math = Math::exact;

    [[nodiscard]] auto terms() const {
        return std::tuple(Agreed("alpha", alpha), Agreed("beta", beta), Agreed("the math", math));
    }
    [[nodiscard]] bool ignores_output() const { return beta == Compute<Out>(0); }
    [[nodiscard]] double flops(Shape a, Shape /*b*/, Shape c) const {
        return flop_weight<In> * 2 * c.entries() * double(a.cols);
    }
    void check(const Argument& a, const Argument& b, const Argument& c) const;
    std::tuple<TiledMatrix<In>, TiledMatrix<In>, TiledMatrix<Out>> tile(Call& call,
                                                                        const Argument& a,
                                                                        const Argument& b,
                                                                        const Argument& c) const;
    void submit(Graph& graph, const TiledMatrix<In>& a, const TiledMatrix<In>& b,
                const TiledMatrix<Out>& c) const {
        gemm(graph, alpha, a, b, beta, c, math);
    }
};

}  // namespace inlay::routines
