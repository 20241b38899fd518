#include "algorithms/lu.hpp"
#include "algorithms/mixed_solve.hpp"
#include "algorithms/movement.hpp"
#include "algorithms/solve.hpp"
#include "inlay/routines.hpp"
#include "interfaces/tiling.hpp"

namespace inlay {

MixedStatus gesv_mixed(const Runtime& runtime, const ConstMatrix<double>& a,
                       const Matrix<double>& b, Precision updates) {
    using detail::Call;
    const auto call = std::make_shared<Call>(
        runtime, "gesv_mixed", Call::Arguments{detail::input("A", a), detail::output("B", b)},
        [](const Call::Arguments& all) { require_system(all[0], all[1]); });
    if (updates == Precision::tf32) call->note_math(Math::tf32);
    const Call::Arguments& all = call->arguments();
    const auto system = call->tiled<double>(all[0], tiling_for_sweep(*call, all[0]));
    const auto rhs = call->tiled<double>(all[1], tiling_for_sweep(*call, all[1]));
    const Distribution panels =
        lu_distribution(system.shape(), lu_width(*call, all[0], updates), system.grid());

    MixedStatus status;
    call->start([&](Graph& graph) {
        const Refinement refinement = solve_mixed(graph, system, rhs, panels, updates);
        status.iterations = refinement.iterations;
        status.fell_back = !refinement.converged;
        if (refinement.converged) return;
        const TiledMatrix<double> factors(graph.engine(), panels, Layout::row_major);
        inlay::copy(graph, system, factors);
        const auto record = factor_lu(graph, factors);
        record->wait();
        status.info = record->first_zero();
        if (!status.singular()) solve_with_lu(graph, Op::none, factors, record->rows(), rhs);
    });
    call->finish();
    return status;
}

}  // namespace inlay
