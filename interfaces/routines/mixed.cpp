#include "algorithms/lu/mixed_solve.hpp"
#include "interfaces/routines/lu.hpp"
#include "interfaces/routines/start.hpp"

namespace inlay {
namespace routines {
namespace {

/// B = inverse(A) B, by GMRES on an LU in low precision.
struct GesvMixed {
    using Result = MixedStatus;
    static constexpr const char* name = "gesv_mixed";
    static constexpr std::array operands{input<double>("A"), output<double>("B")};

    Precision updates;

    [[nodiscard]] auto terms() const { return std::tuple(Agreed("the precision", updates)); }
    static void check(const Argument& a, const Argument& b) { require_system(a, b); }
    auto tile(Call& call, const Argument& a, const Argument& b) const {
        if (updates == Precision::tf32) call.note_math(Math::tf32);
        const Index width = lu_width(call, a, updates);
        call.needs_copy((lu_copy(a, width) + lu_workspace(call, a, width)) / 2 + b.local_bytes());
        return std::tuple{detail::tiled_for_sweep<double>(call, a),
                          detail::tiled_for_sweep<double>(call, b), width};
    }
    /// Its collective steps keep their order, because nobody makes a call while this one runs.
    auto submit(Graph& graph, const TiledMatrix<double>& a, const TiledMatrix<double>& b,
                Index width) const {
        const Distribution panels = lu_distribution(a.shape(), width, a.grid());
        const Refinement refinement = solve_mixed(graph, a, b, panels, updates);
        MixedStatus status{{}, refinement.iterations, !refinement.converged};
        if (status.fell_back) {
            std::optional<TiledMatrix<double>> copied;
            graph.ranks().agree([&] { copied.emplace(graph.engine(), panels, Layout::row_major); });
            const TiledMatrix<double>& factors = copied.value();
            inlay::copy(graph, a, factors);
            status.info = solve_unless_singular(graph, factors, *factor_lu(graph, factors), b);
        }
        return [status] { return status; };
    }
};

}  // namespace
}  // namespace routines

MixedStatus gesv_mixed(const Runtime& runtime, const ConstMatrix<double>& a,
                       const Matrix<double>& b, Precision updates) {
    return routines::start(runtime, routines::GesvMixed{updates}, {a.untyped(), b.untyped()}).get();
}

}  // namespace inlay
