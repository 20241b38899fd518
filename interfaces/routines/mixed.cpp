#include "algorithms/common/host_columns.hpp"
#include "algorithms/mixed/mixed_solve.hpp"
#include "interfaces/call/by_name.hpp"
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
    static constexpr Roles operands{input<T>("A"), output<T>("B")};

    Precision updates;
    Triangle triangle = Triangle::lower;
    static constexpr std::tuple parameters{agreed("updates", &MixedSolve::updates, "the precision"),
                                           agreed("triangle", &MixedSolve::triangle)};

    [[nodiscard]] double flops(Shape a, Shape b) const { return Gesv<T>{}.flops(a, b); }
    static void check(const MatrixInfo& a, const MatrixInfo& b) { require_system(a, b); }
    [[nodiscard]] Plan plan(const Target& target, const MatrixInfo& a, const MatrixInfo& b) const {
        const Index width = panel_width(target, a, of_floats());
        const double in_full = lu_copy(a, width) + lu_workspace(target, a, width);
        return {.tilings = {tiling_for_sweep(target, a), tiling_for_sweep(target, b)},
                .width = width,
                .copies = refines(b.shape()) ? in_full / 2 + b.bytes_of(b.local) : in_full};
    }
    auto submit(Graph& graph, const TiledMatrix<T>& a, const TiledMatrix<T>& b,
                PanelWidth width) const {
        const Distribution panels = lu_distribution(a.shape(), width.value(), a.grid());
        Refinement refinement{0, false};
        if (b.empty()) {
            refinement.converged = true;
        } else if (refines(b.shape())) {
            const StoredCoefficients<T> stored(a, Definite ? std::optional(triangle) : std::nullopt,
                                               panels);
            refinement = solve_mixed(
                graph, stored, b, graph.matrix<Single<T>>(panels, Layout::row_major), of_floats());
        }
        MixedStatus status{{}, refinement.iterations, !refinement.converged};
        if (status.fell_back)
            status.info = solve_in_full_precision(graph, a, room_for(graph, panels), b);
        return [status] { return status; };
    }

    /// A column's iterations take about 12 N^2 operations in FP64, and FP64's own LU 2/3 N^3. So
    /// more columns than this would be slower by refinement, and would need a large copy of B.
    static bool refines(Shape b) { return b.cols <= std::max<Index>(64, b.rows / 32); }

    [[nodiscard]] Updates of_floats() const {
        return updates == Precision::fp16   ? Updates::fp16
               : updates == Precision::tf32 ? Updates::tf32
                                            : Updates::exact;
    }

    /// The call has reserved room only for floats, so the ranks tell each other if there is none.
    static TiledMatrix<T> room_for(Graph& graph, const Distribution& panels) {
        std::optional<TiledMatrix<T>> matrix;
        try {
            matrix = graph.matrix<T>(panels, Layout::row_major);
        } catch (const Error& error) {
            if (error.fault() != Fault::out_of_memory) throw;
        }
        if (largest_of_ranks(graph, matrix ? 0 : 1) == 0) return matrix.value();
        throw SharedError(Fault::out_of_memory,
                          "refinement did not converge, and there is no room for factors in FP64");
    }

    Index solve_in_full_precision(Graph& graph, const TiledMatrix<T>& a,
                                  const TiledMatrix<T>& factors, const TiledMatrix<T>& b) const {
        if constexpr (Definite) {
            Triangles<T>::copy_among_zeros(graph, Triangle::lower, Diagonal::non_unit,
                                           triangle == Triangle::lower ? a : a.adjoint(), factors);
            return solve_if_definite(graph, Triangle::lower, factors, b);
        } else {
            inlay::copy(graph, a, factors);
            return solve_unless_singular(graph, factors, factor_lu(graph, factors), b);
        }
    }
};

}  // namespace
}  // namespace routines

INLAY_NAME_DESCRIPTION(gesv_mixed, MixedSolve<T, false>)
INLAY_NAME_DESCRIPTION(posv_mixed, MixedSolve<T, true>)
#define INSTANTIATE(T)                                            \
    template decltype(async::gesv_mixed<T>) async::gesv_mixed<T>; \
    template decltype(async::posv_mixed<T>) async::posv_mixed<T>;
INSTANTIATE(double)
INSTANTIATE(std::complex<double>)
#undef INSTANTIATE

}  // namespace inlay
