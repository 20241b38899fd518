// TRSM, LU and what uses them.

#include "algorithms/entrywise.hpp"
#include "algorithms/lu.hpp"
#include "algorithms/lu_tuning.hpp"
#include "algorithms/movement.hpp"
#include "algorithms/solve.hpp"
#include "algorithms/trsm.hpp"
#include "inlay/routines.hpp"
#include "interfaces/tiling.hpp"
#include "runtime/error.hpp"

namespace inlay::async {
namespace {

using detail::Agreed;
using detail::Argument;
using detail::Call;
using detail::input;
using detail::output;
using detail::PerRank;

void require_on_host(std::span<const Index> pivots) {
    require(pivots.empty() || gpu::locate(pivots.data()).kind != gpu::Address::Kind::device,
            "the pivots must be in host memory");
}

void require_pivots(std::span<const Index> pivots, const Argument& a) {
    const Index needed = std::min(a.view.rows, a.view.cols);
    require(std::ssize(pivots) >= needed, "{}, so there must be {} pivots, not {}", a.described(),
            needed, pivots.size());
    require_on_host(pivots.first(needed));
}

std::vector<Index> rows_from(std::span<const Index> pivots, Index rows) {
    std::vector<Index> from_zero;
    from_zero.reserve(pivots.size());
    for (const Index pivot : pivots) {
        require(pivot >= 1 && pivot <= rows, "pivots[{}] is {}, outside rows 1 to {}",
                from_zero.size(), pivot, rows);
        from_zero.push_back(pivot - 1);
    }
    return from_zero;
}

/// The result gives the pivots' rows in the call's turn, when an earlier getrf has written them.
/// Several ranks must agree on them first, so they wait for that now.
std::function<std::vector<Index>()> pivot_rows(Call& call, std::span<const Index> pivots,
                                               Index rows) {
    if (call.ranks().size() == 1) return [=] { return rows_from(pivots, rows); };
    call.session().submitter.wait_for(call.session().last_to_write_pivots);
    call.declare(Agreed("the pivots", pivots));
    return [checked = rows_from(pivots, rows)] { return checked; };
}

/// For a distribution whose blocks cannot be panels.
template <class T>
std::shared_ptr<const PivotRecord> factor_a_copy(Graph& graph, const TiledMatrix<T>& a,
                                                 Index width) {
    const TiledMatrix<T> work(graph.engine(), lu_distribution(a.shape(), width, a.grid()),
                              Layout::row_major);
    inlay::copy(graph, a, work);
    auto record = factor_lu(graph, work);
    inlay::copy(graph, work, a);
    return record;
}

template <class T>
Future<> prepare_trsm(Call& call, Side side, Triangle triangle, Diagonal diagonal, T alpha) {
    Call::Arguments all = call.arguments();
    require_system(all[0], all[1], side);
    if (side == Side::right) {
        for (Argument& argument : all) argument.transpose();
        triangle = triangle == Triangle::lower ? Triangle::upper : Triangle::lower;
    }
    const detail::SolveTilings tilings = tilings_for_solve(call, all[0], all[1]);
    const auto a = call.tiled<T>(all[0], tilings.a);
    const auto b = call.tiled<T>(all[1], tilings.b);
    return Future<>(call.start([=](Graph& graph) {
        scale(graph, alpha, b);
        if (alpha != T(0)) inlay::trsm(graph, triangle, diagonal, a, b);
    }));
}

/// The matrices are A, and for gesv B.
template <class T>
Future<LuStatus> prepare_lu(Call& call, std::span<Index> pivots) {
    const Call::Arguments& all = call.arguments();
    const bool solves = all.size() > 1;
    if (solves) require_system(all[0], all[1]);
    if (!solves || !pivots.empty()) require_pivots(pivots, all[0]);
    const detail::Tiling tiling = tiling_for_lu(call, all[0]);
    const bool in_place = lu_works_in_place(all[0]);
    const Index width = in_place ? tiling.tile.cols : lu_width(call, all[0]);
    call.needs_workspace(lu_workspace(all[0], width));
    if (!in_place) call.needs_copy(lu_copy(all[0], width));

    const auto a = call.tiled<T>(all[0], tiling);
    std::optional<TiledMatrix<T>> b;
    if (solves) b = call.tiled<T>(all[1], tilings_for_solve(call, all[0], all[1]).b);
    const auto status = std::make_shared<LuStatus>();
    call.writes_pivots();
    const auto submit = [=, on_gpu = all[0].on_gpu()](Graph& graph) {
        // For a few row swaps, an idle core would make a copy of a whole tile on the host.
        if (on_gpu) graph.require_gpu(only_gpus);
        const auto record = in_place ? factor_lu(graph, a) : factor_a_copy(graph, a, width);
        record->wait();
        status->info = record->first_zero();
        if (!pivots.empty())
            std::transform(record->rows().begin(), record->rows().end(), pivots.begin(),
                           [](Index row) { return row + 1; });
        if (b && !status->singular()) solve_with_lu(graph, Op::none, a, record->rows(), *b);
    };
    return Future<LuStatus>(call.start(submit), [status] { return *status; });
}

template <class T>
Future<> prepare_getrs(Call& call, Op op, std::span<const Index> pivots) {
    const Call::Arguments& all = call.arguments();
    require_system(all[0], all[1]);
    require_pivots(pivots, all[0]);
    const auto rows = pivot_rows(call, pivots.first(all[0].view.rows), all[0].view.rows);
    const detail::SolveTilings tilings = tilings_for_solve(call, all[0], all[1]);
    // In the tiles that getrf left, if a Factorization keeps them.
    const auto lu =
        call.tiled<T>(all[0], all[0].distributed() ? tiling_for_lu(call, all[0]) : tilings.a);
    const auto b = call.tiled<T>(all[1], tilings.b);
    return Future<>(call.start([=](Graph& graph) { solve_with_lu(graph, op, lu, rows(), b); }));
}

template <class T>
Future<> prepare_laswp(Call& call, std::span<const Index> pivots, Index first, bool backwards) {
    const Argument& only = call.arguments().front();
    require(first >= 0 && std::ssize(pivots) <= only.view.rows - first,
            "{}, so there cannot be {} swaps from row {}", only.described(), pivots.size(), first);
    require_on_host(pivots);
    const auto rows = pivot_rows(call, pivots, only.view.rows);
    const auto a = call.tiled<T>(only, tiling_for_sweep(call, only));
    return Future<>(call.start([=](Graph& graph) {
        swap_rows(graph, {rows(), first, backwards}, a);
    }));
}

}  // namespace

template <Scalar T>
Future<> trsm(const Runtime& runtime, Side side, Triangle triangle, Diagonal diagonal,
              Compute<T> alpha, const ConstMatrix<T>& a, const Matrix<T>& b) {
    return Call::make(runtime, "trsm", {input("A", a), output("B", b)}, prepare_trsm<T>,
                      Agreed("the side", side), Agreed("the triangle", triangle),
                      Agreed("the diagonal", diagonal), Agreed("alpha", alpha));
}

template <Scalar T>
Future<LuStatus> getrf(const Runtime& runtime, const Matrix<T>& a, std::span<Index> pivots) {
    return Call::make(runtime, "getrf", {output("A", a)}, prepare_lu<T>, PerRank(pivots));
}

template <Scalar T>
Future<LuStatus> gesv(const Runtime& runtime, const Matrix<T>& a, const Matrix<T>& b,
                      std::span<Index> pivots) {
    return Call::make(runtime, "gesv", {output("A", a), output("B", b)}, prepare_lu<T>,
                      PerRank(pivots));
}

template <Scalar T>
Future<> getrs(const Runtime& runtime, Op op, const ConstMatrix<T>& factors,
               std::span<const Index> pivots, const Matrix<T>& b) {
    return Call::make(runtime, "getrs", {input("A", factors), output("B", b)}, prepare_getrs<T>,
                      Agreed("the operation", op), PerRank(pivots));
}

template <Scalar T>
Future<> laswp(const Runtime& runtime, const Matrix<T>& a, std::span<const Index> pivots,
               Index first, bool backwards) {
    return Call::make(runtime, "laswp", {output("A", a)}, prepare_laswp<T>, PerRank(pivots),
                      Agreed("the first row", first), Agreed("going backwards", backwards));
}

#define INSTANTIATE(T)                                                                         \
    template Future<> trsm(const Runtime&, Side, Triangle, Diagonal, T, const ConstMatrix<T>&, \
                           const Matrix<T>&);                                                  \
    template Future<LuStatus> getrf(const Runtime&, const Matrix<T>&, std::span<Index>);       \
    template Future<LuStatus> gesv(const Runtime&, const Matrix<T>&, const Matrix<T>&,         \
                                   std::span<Index>);                                          \
    template Future<> getrs(const Runtime&, Op, const ConstMatrix<T>&, std::span<const Index>, \
                            const Matrix<T>&);                                                 \
    template Future<> laswp(const Runtime&, const Matrix<T>&, std::span<const Index>, Index, bool);
INLAY_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace inlay::async
