#include "algorithms/mixed/mixed_solve.hpp"
#include "interfaces/call/start.hpp"
#include "interfaces/routines/cholesky.hpp"
#include "interfaces/routines/lu.hpp"

namespace inlay {
namespace routines {
namespace {

/// B = inverse(A) B, by GMRES on factors in low precision: Cholesky's if `Definite`, or else LU's.
template <class T, bool Definite>
struct MixedSolve {
    using Result = MixedStatus;
    static constexpr const char* name = Definite ? "posv_mixed" : "gesv_mixed";
    static constexpr std::array operands{input<T>("A"), output<T>("B")};

    Precision updates;
    Triangle triangle = Triangle::lower;

    [[nodiscard]] auto terms() const {
        return std::tuple(Agreed("the precision", updates), Agreed("the triangle", triangle));
    }
    static void check(const Argument& a, const Argument& b) { require_system(a, b); }
    auto tile(Call& call, const Argument& a, const Argument& b) const {
        if (updates == Precision::tf32) call.use_math(Math::tf32);
        const Index width = panel_width(call, a, updates);
        const double in_full = lu_copy(a, width) + lu_workspace(call, a, width);
        call.needs_copy(refines(b.shape()) ? in_full / 2 + b.local_bytes() : in_full);
        return std::tuple{detail::tiled_for_sweep<T>(call, a), detail::tiled_for_sweep<T>(call, b),
                          width};
    }
    /// Its collective steps keep their order, because nobody makes a call while this one runs.
    auto submit(Graph& graph, const TiledMatrix<T>& a, const TiledMatrix<T>& b, Index width) const {
        const Distribution panels = lu_distribution(a.shape(), width, a.grid());
        Refinement refinement{0, false};
        if (refines(b.shape()))
            refinement = solve_mixed(graph, a, b, panels, updates,
                                     Definite ? std::optional(triangle) : std::nullopt);
        MixedStatus status{{}, refinement.iterations, !refinement.converged};
        if (status.fell_back) {
            std::optional<TiledMatrix<T>> copied;
            graph.ranks().agree([&] { copied.emplace(graph.engine(), panels, Layout::row_major); });
            status.info = solve_in_full_precision(graph, a, copied.value(), b);
        }
        return [status] { return status; };
    }

    /// A column's iterations take about 12 N^2 operations in FP64, and FP64's own LU 2/3 N^3. So
    /// more columns than this would be slower by refinement, and would need a large copy of B.
    static bool refines(Shape b) { return b.cols <= std::max<Index>(64, b.rows / 32); }

    Index solve_in_full_precision(Graph& graph, const TiledMatrix<T>& a,
                                  const TiledMatrix<T>& factors, const TiledMatrix<T>& b) const {
        if constexpr (Definite) {
            Triangles<T>::copy_among_zeros(graph, Triangle::lower, Diagonal::non_unit,
                                           triangle == Triangle::lower ? a : a.adjoint(), factors);
            return solve_if_definite(graph, Triangle::lower, factors, b);
        } else {
            inlay::copy(graph, a, factors);
            return solve_unless_singular(graph, factors, *factor_lu(graph, factors), b);
        }
    }
};

}  // namespace
}  // namespace routines

#define DEFINE(T)                                                                               \
    MixedStatus gesv_mixed(const Runtime& runtime, const ConstMatrix<T>& a, const Matrix<T>& b, \
                           Precision updates) {                                                 \
        return routines::start(runtime, routines::MixedSolve<T, false>{updates},                \
                               {a.untyped(), b.untyped()})                                      \
            .get();                                                                             \
    }                                                                                           \
    MixedStatus posv_mixed(const Runtime& runtime, Triangle triangle, const ConstMatrix<T>& a,  \
                           const Matrix<T>& b, Precision updates) {                             \
        return routines::start(runtime, routines::MixedSolve<T, true>{updates, triangle},       \
                               {a.untyped(), b.untyped()})                                      \
            .get();                                                                             \
    }
DEFINE(double)
DEFINE(std::complex<double>)
#undef DEFINE

}  // namespace inlay
