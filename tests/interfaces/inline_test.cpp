// Short blocking calls, which the caller's own thread runs, on its core or on a GPU. The routines'
// other tests reach them too, whenever they draw no tile width.

#include <numeric>

#include "interfaces/routines/list.hpp"
#include "runtime/starpu/workers.hpp"
#include "tests/support/algebra.hpp"
#include "tests/support/oracle.hpp"

namespace inlay::test {
namespace {

Index tasks_in(const std::function<void()>& calls, std::optional<Index> tile_width = {}) {
    use_tiles(tile_width);
    const auto count = [] {
        const Activity activity = engine().workers().activity();
        return Index(activity.cpu_tasks + activity.gpu_tasks);
    };
    const Index before = count();
    calls();
    return count() - before;
}

/// On the GPU, if there is one.
template <class T>
Placed<T> at_hand(const Dense<T>& a, bool row_major = false) {
    return {a, std::nullopt, row_major, runtime().gpu_count() > 0};
}

/// Runs the routine on square matrices that suit them all, and gives what they become.
template <class Routine, std::size_t... Operand>
auto outputs_of(Routine routine, Index n, bool row_major, std::optional<Index> tile_width,
                std::index_sequence<Operand...> /*operands*/) {
    using T = std::complex<double>;
    const auto dominant = [&](Index seed) {
        auto a = Dense<T>::random({n, n}, seed);
        for (Index i = 0; i < n; ++i) a(i, i) = 2.0 * double(n);
        return at_hand(a, row_major);
    };
    std::array operands{dominant(Operand)...};
    std::vector<Index> pivots(n, n);
    std::vector<T> tau(n, 0.5);
    routines::for_each_member<routines::Kind::pivots>(routine, [&](auto& list) { list = pivots; });
    std::vector<double> values(n);
    routines::for_each_member<routines::Kind::vector>(routine, [&]<class List>(List& list) {
        list = std::get < std::is_same_v<List, Eigenvalues<T>> ? 1 : 0 > (std::tie(tau, values));
    });
    const auto call = [&] {
        routines::start(runtime().blocking(), routine, {operands[Operand].matrix().untyped()...})
            .get();
    };
    RC_ASSERT((tasks_in(call, tile_width) == 0) == !tile_width);
    constexpr bool finds_vectors = requires {
        routine.values;
    };
    if constexpr (finds_vectors) {
        Dense<T> column(Shape{n, 1});  // a vector has no one phase
        std::ranges::copy(values, column.storage().begin());
        std::vector found{column};
        if (std::is_same_v<Routine, routines::Gelsd<T>>) found.push_back(operands.at(1).result());
        return std::tuple(found, pivots);
    } else {
        return std::tuple(std::array{operands[Operand].result()...}, pivots);
    }
}

TEST(GridInline, EveryRoutineMakesNoTaskAndGivesWhatItsTasksGive) {
    for_all([] {
        const Index n = between(1, 24);
        const bool row_major = either();
        for (const char* const name : routines::names) {
            SCOPED_TRACE(name);
            routines::with_routine<std::complex<double>>(name, [&](auto routine) {
                constexpr auto each = std::make_index_sequence<routine.operands.size()>();
                const auto [got, pivots] = outputs_of(routine, n, row_major, {}, each);
                const auto [wanted, their_pivots] = outputs_of(routine, n, row_major, 7, each);
                for (std::size_t i = 0; i < got.size(); ++i) must(close(got[i], wanted[i], 1e-10));
                RC_ASSERT(pivots == their_pivots);
            });
        }
    });
}

TEST(GridInline, SoDoTheSolversThatIterate) {
    auto a = Dense<double>::random({30, 30}, 1);
    for (Index i = 0; i < a.rows(); ++i) a(i, i) += 30;
    auto matrix = at_hand(a);
    auto b = at_hand(a);
    MixedStatus status;
    EXPECT_EQ(tasks_in([&] { status = gesv_mixed(runtime(), matrix.matrix(), b.matrix()); }), 0);
    EXPECT_FALSE(status.fell_back);
    a.for_each([&](Index i, Index j) { a(i, j) = i == j ? 1 : 0; });
    EXPECT_TRUE(close(b.result(), a, 1e-14));
}

class GpuInline : public NeedsGpu {};

TEST_F(GpuInline, LuOfAnyShapeIsLapacksAndMakesNoTask) {
    for_all([] {
        auto a = any_dense<double>({between(1, 150), either() ? between(1, 150) : 5000});
        for (Index row = 0, zero = between(0, 300); zero < a.cols() && row < a.rows(); ++row)
            a(row, zero) = 0;
        Placed placed(a, false);
        std::vector<Index> pivots(std::min(a.rows(), a.cols()));
        LuStatus status;
        RC_ASSERT(tasks_in([&] { status = getrf(runtime(), placed.matrix(), pivots); }) == 0);
        const oracle::Factors wanted = oracle::Reference<double>::getrf(a.block());
        for (Index& pivot : pivots) --pivot;
        RC_ASSERT(pivots == wanted.pivots);
        RC_ASSERT(status.info == wanted.info);
        must(close(placed.result(), a, 1e-10));
    });
}

TEST(GridInline, ItKeepsItsPlaceAfterCallsThatAreUnderWay) {
    constexpr Index n = 300;
    auto ones = at_hand(Dense<double>({n, n}, 1));
    auto sums = at_hand(Dense<double>({n, n}));
    auto corner = at_hand(Dense<double>({2, 2}));
    const auto square = [&] {
        const Matrix<double> part = sums.matrix().sub({n - 2, n}, {n - 2, n});
        gemm(runtime(), 1, part, part, 0, corner.matrix());
    };
    use_tiles({});
    auto earlier = async::gemm(runtime(), 1, ones.matrix(), ones.matrix(), 0, sums.matrix());
    square();
    EXPECT_TRUE(close(corner.result(), Dense<double>({2, 2}, 2 * n * n)));
    earlier.get();
    EXPECT_EQ(tasks_in(square), 0);
}

TEST(GridInline, ATraceShowsItAndBadArgumentsAreNamed) {
    auto a = at_hand(Dense<double>({3, 3}, 1));
    auto c = at_hand(Dense<double>({3, 3}));
    use_tiles({});
    engine().recorder().start();
    gemm(runtime(), 1, a.matrix(), a.matrix(), 0, c.matrix());
    engine().recorder().stop();
    EXPECT_FALSE(engine().timeline().runs.empty());
    EXPECT_THAT([&] { gemm(runtime(), 1, a.matrix(), c.matrix(), 0, c.matrix()); },
                throws_saying("overlaps"));
    EXPECT_THAT([&] { getrf(runtime(), a.matrix(), {}); }, throws_saying("must be 3 pivots"));
}

}  // namespace
}  // namespace inlay::test
