#include "algorithms/lu.hpp"
#include "algorithms/mixed_solve.hpp"
#include "algorithms/movement.hpp"
#include "algorithms/solve.hpp"
#include "inlay/routines.hpp"
#include "interfaces/tiling.hpp"

namespace inlay {
namespace {

using detail::Call;

/// A call's collective steps keep their order, because nobody makes another while this one runs.
Future<MixedStatus> prepare_mixed(Call& call, Precision updates) {
    const Call::Arguments& all = call.arguments();
    require_system(all[0], all[1]);
    if (updates == Precision::tf32) call.note_math(Math::tf32);
    const Index width = lu_width(call, all[0], updates);
    call.needs_copy((lu_copy(all[0], width) + lu_workspace(all[0], width)) / 2 +
                    all[1].local_bytes());
    const auto a = call.tiled<double>(all[0], tiling_for_sweep(call, all[0]));
    const auto b = call.tiled<double>(all[1], tiling_for_sweep(call, all[1]));
    const Distribution panels = lu_distribution(a.shape(), width, a.grid());

    const auto status = std::make_shared<MixedStatus>();
    const auto submit = [=](Graph& graph) {
        const Refinement refinement = solve_mixed(graph, a, b, panels, updates);
        status->iterations = refinement.iterations;
        status->fell_back = !refinement.converged;
        if (refinement.converged) return;
        std::optional<TiledMatrix<double>> factors;
        graph.ranks().agree([&] { factors.emplace(graph.engine(), panels, Layout::row_major); });
        inlay::copy(graph, a, *factors);
        const auto record = factor_lu(graph, *factors);
        record->wait();
        status->info = record->first_zero();
        if (!status->singular()) solve_with_lu(graph, Op::none, *factors, record->rows(), b);
    };
    return Future<MixedStatus>(call.start(submit), [status] { return *status; });
}

}  // namespace

MixedStatus gesv_mixed(const Runtime& runtime, const ConstMatrix<double>& a,
                       const Matrix<double>& b, Precision updates) {
    return Call::make(runtime, "gesv_mixed", {detail::input("A", a), detail::output("B", b)},
                      prepare_mixed, detail::Agreed("the precision", updates))
        .get();
}

}  // namespace inlay
