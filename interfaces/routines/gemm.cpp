#include "interfaces/routines/gemm.hpp"

#include "algorithms/common/entrywise.hpp"
#include "codelets/blas/gemm.hpp"
#include "interfaces/call/start.hpp"

namespace inlay::routines {
namespace {

/// Y = alpha A B + beta C, where C is broadcast to Y's shape.
template <class In, class Out>
struct BroadcastGemm {
    using Result = void;
    static constexpr const char* name = "gemm";
    static constexpr Roles operands{input<In>("A"), input<In>("B"), output<Out>("Y"),
                                    input<Out>("C")};

    Compute<Out> alpha;
    Compute<Out> beta;
    Math math;
    static constexpr std::tuple parameters{agreed("alpha", &BroadcastGemm::alpha),
                                           agreed("beta", &BroadcastGemm::beta),
                                           agreed("math", &BroadcastGemm::math)};

    [[nodiscard]] auto unread() const {
        const Compute<Out> zero = 0;
        return std::array{alpha == zero, alpha == zero, true, beta == zero};
    }
    [[nodiscard]] double flops(Shape a, Shape b, Shape y, Shape /*c*/) const {
        return Gemm<In, Out>{}.flops(a, b, y);
    }
    static void check(const MatrixInfo& a, const MatrixInfo& b, const MatrixInfo& y,
                      const MatrixInfo& c) {
        Gemm<In, Out>::check(a, b, y);
        require_broadcast(c, y);
    }
    static Plan plan(const Target& target, const MatrixInfo& a, const MatrixInfo& b,
                     const MatrixInfo& y, const MatrixInfo& c) {
        Plan plan = Gemm<In, Out>::plan(target, a, b, y);
        plan.tilings.push_back(c.block ? tiling_for_sweep(target, c) : plan.tilings.back());
        return plan;
    }
    void submit(Graph& graph, const TiledMatrix<In>& a, const TiledMatrix<In>& b,
                const TiledMatrix<Out>& y, const TiledMatrix<Out>& c) const {
        const bool adds = beta != Compute<Out>(0);
        if (adds) expand(graph, Wide<Out>(beta), c, y);
        gemm(graph, alpha, a, b, Compute<Out>(adds ? 1 : 0), y, math);
    }
};

}  // namespace

#define INSTANTIATE(In, Out) template decltype(start<Gemm<In, Out>>) start<Gemm<In, Out>>;
INLAY_FOR_EACH_PRODUCT(INSTANTIATE)
#undef INSTANTIATE

}  // namespace inlay::routines

namespace inlay::detail::unconstrained {

template <class In, class Out>
Future<> gemm(const Runtime& runtime, Compute<Out> alpha, const ConstMatrix<In>& a,
              const ConstMatrix<In>& b, Compute<Out> beta, const Matrix<Out>& c, Math math) {
    return routines::start(runtime, routines::Gemm<In, Out>{alpha, beta, math},
                           {a.untyped(), b.untyped(), c.untyped()});
}

template <class In, class Out>
Future<> gemm(const Runtime& runtime, Compute<Out> alpha, const ConstMatrix<In>& a,
              const ConstMatrix<In>& b, Compute<Out> beta, const ConstMatrix<Out>& c,
              const Matrix<Out>& y, Math math) {
    return routines::start(runtime, routines::BroadcastGemm<In, Out>{alpha, beta, math},
                           {a.untyped(), b.untyped(), y.untyped(), c.untyped()});
}

#define INSTANTIATE(In, Out)                                                                \
    template Future<> gemm(const Runtime&, Compute<Out>, const ConstMatrix<In>&,            \
                           const ConstMatrix<In>&, Compute<Out>, const Matrix<Out>&, Math); \
    template Future<> gemm(const Runtime&, Compute<Out>, const ConstMatrix<In>&,            \
                           const ConstMatrix<In>&, Compute<Out>, const ConstMatrix<Out>&,   \
                           const Matrix<Out>&, Math);
INLAY_FOR_EACH_PRODUCT(INSTANTIATE)
#undef INSTANTIATE

}  // namespace inlay::detail::unconstrained
