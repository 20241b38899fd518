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

using detail::Argument;
using detail::Call;
using detail::input;
using detail::output;

void require_pivots(std::span<const Index> pivots, const Argument& a) {
    const Index needed = std::min(a.view.rows, a.view.cols);
    require(std::ssize(pivots) >= needed, "{}, so there must be {} pivots, not {}", a.described(),
            needed, pivots.size());
    require(needed == 0 || gpu::locate(pivots.data()).kind != gpu::Address::Kind::device,
            "the pivots must be in host memory");
}

/// It runs in the call's turn, when an earlier getrf has written them.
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

/// The arguments are A, and perhaps B.
template <class T>
Future<LuStatus> factor_and_solve(const std::shared_ptr<Call>& call, std::span<Index> pivots) {
    const Call::Arguments& all = call->arguments();
    const detail::Tiling tiling = tiling_for_lu(*call, all[0]);
    const bool in_place = lu_works_in_place(all[0]);
    const Index width = in_place ? tiling.tile.cols : lu_width(*call, all[0]);
    const Index panel = std::min({width, all[0].view.rows, all[0].view.cols});
    call->reserve(std::size_t(lu_window_entries(all[0].view.rows, panel, all[0].local,
                                                all[0].distributed())) *
                  sizeof(T));
    const auto a = call->template tiled<T>(all[0], tiling);
    std::optional<TiledMatrix<T>> b;
    if (all.size() > 1)
        b = call->template tiled<T>(all[1], tilings_for_solve(*call, all[0], all[1]).b);
    const auto status = std::make_shared<LuStatus>();
    call->start([=, on_gpu = all[0].on_gpu()](Graph& graph) {
        // For a few row swaps, an idle core would make a copy of a whole tile on the host.
        if (on_gpu) graph.require_gpu(only_gpus);
        const auto record = in_place ? factor_lu(graph, a) : factor_a_copy(graph, a, width);
        record->wait();
        status->info = record->first_zero();
        if (!pivots.empty())
            std::transform(record->rows().begin(), record->rows().end(), pivots.begin(),
                           [](Index row) { return row + 1; });
        if (b && !status->singular()) solve_with_lu(graph, Op::none, a, record->rows(), *b);
    });
    return Future<LuStatus>(call, [status] { return *status; });
}

}  // namespace

template <Scalar T>
Future<> trsm(const Runtime& runtime, Side side, Triangle triangle, Diagonal diagonal,
              Compute<T> alpha, const ConstMatrix<T>& a, const Matrix<T>& b) {
    const auto call = std::make_shared<Call>(
        runtime, "trsm", Call::Arguments{input("A", a), output("B", b)},
        [&](const Call::Arguments& all) { require_system(all[0], all[1], side); });
    Call::Arguments all = call->arguments();
    if (side == Side::right) {
        for (Argument& argument : all) argument.transpose();
        triangle = triangle == Triangle::lower ? Triangle::upper : Triangle::lower;
    }
    const detail::SolveTilings tilings = tilings_for_solve(*call, all[0], all[1]);
    const auto left = call->template tiled<T>(all[0], tilings.a);
    const auto right = call->template tiled<T>(all[1], tilings.b);
    call->start([=](Graph& graph) {
        scale(graph, alpha, right);
        if (alpha != T(0)) inlay::trsm(graph, triangle, diagonal, left, right);
    });
    return Future<>(call);
}

template <Scalar T>
Future<LuStatus> getrf(const Runtime& runtime, const Matrix<T>& a, std::span<Index> pivots) {
    const auto check = [&](const Call::Arguments& all) { require_pivots(pivots, all[0]); };
    return factor_and_solve<T>(
        std::make_shared<Call>(runtime, "getrf", Call::Arguments{output("A", a)}, check), pivots);
}

template <Scalar T>
Future<LuStatus> gesv(const Runtime& runtime, const Matrix<T>& a, const Matrix<T>& b,
                      std::span<Index> pivots) {
    const auto check = [&](const Call::Arguments& all) {
        require_system(all[0], all[1]);
        if (!pivots.empty()) require_pivots(pivots, all[0]);
    };
    return factor_and_solve<T>(
        std::make_shared<Call>(runtime, "gesv", Call::Arguments{output("A", a), output("B", b)},
                               check),
        pivots);
}

template <Scalar T>
Future<> getrs(const Runtime& runtime, Op op, const ConstMatrix<T>& factors,
               std::span<const Index> pivots, const Matrix<T>& b) {
    const auto call = std::make_shared<Call>(runtime, "getrs",
                                             Call::Arguments{input("A", factors), output("B", b)},
                                             [&](const Call::Arguments& all) {
                                                 require_system(all[0], all[1]);
                                                 require_pivots(pivots, all[0]);
                                             });
    const Call::Arguments& all = call->arguments();
    const detail::SolveTilings tilings = tilings_for_solve(*call, all[0], all[1]);
    // In the tiles that getrf left, if a Factorization keeps them.
    const auto lu = call->template tiled<T>(
        all[0], all[0].distributed() ? tiling_for_lu(*call, all[0]) : tilings.a);
    const auto rhs = call->template tiled<T>(all[1], tilings.b);
    call->start([=](Graph& graph) {
        solve_with_lu(graph, op, lu, rows_from(pivots.first(lu.rows()), lu.rows()), rhs);
    });
    return Future<>(call);
}

template <Scalar T>
Future<> laswp(const Runtime& runtime, const Matrix<T>& a, std::span<const Index> pivots,
               Index first, bool backwards) {
    const auto call = std::make_shared<Call>(
        runtime, "laswp", Call::Arguments{output("A", a)}, [&](const Call::Arguments& all) {
            require(first >= 0 && std::ssize(pivots) <= a.rows() - first,
                    "{}, so there cannot be {} swaps from row {}", all[0].described(),
                    pivots.size(), first);
            require(pivots.empty() || gpu::locate(pivots.data()).kind != gpu::Address::Kind::device,
                    "the pivots must be in host memory");
        });
    const Argument& only = call->arguments().front();
    const auto matrix = call->template tiled<T>(only, tiling_for_sweep(*call, only));
    call->start([=](Graph& graph) {
        swap_rows(graph, {rows_from(pivots, matrix.rows()), first, backwards}, matrix);
    });
    return Future<>(call);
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
