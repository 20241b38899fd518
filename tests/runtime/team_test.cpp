// With several ranks, each has one worker, which a collective task holds while it waits.

#include <cstring>
#include <thread>

#include "algorithms/common/movement.hpp"
#include "codelets/entrywise/scale.hpp"
#include "tests/support/harness.hpp"

namespace inlay::test {
namespace {

/// Sums the ranks' numbers, counted from 1, several times over.
struct SumOfRanks {
    static constexpr const char* name = "sum_of_ranks";
    static constexpr int rounds = 3;

    std::shared_ptr<Team> team;
    std::shared_ptr<int> total;
    int fails_after = -1;  ///< So many reductions.

    [[nodiscard]] static Cost cost(Shape /*tile*/) { return {}; }
    void cpu(Block<double> /*tile*/) const {
        for (int round = 0; round <= rounds; ++round) {
            if (round == fails_after) throw std::runtime_error("as planned");
            if (round < rounds) *total += sum(team->ranks()[team->place()] + 1);
        }
    }
    void cuda(gpu::Stream& /*stream*/, Block<double> tile) const { cpu(tile); }

    [[nodiscard]] int sum(int mine) const {
        const auto number_in = [](std::span<const std::byte> message) {
            int number = 0;
            std::memcpy(&number, message.data(), sizeof number);
            return number;
        };
        team->all_reduce(std::as_writable_bytes(std::span(&mine, 1)),
                         [&](std::span<std::byte> ours, std::span<const std::byte> theirs) {
                             const int both = number_in(ours) + number_in(theirs);
                             std::memcpy(ours.data(), &both, sizeof both);
                         });
        return mine;
    }
};

struct Dawdle {
    static constexpr const char* name = "dawdle";
    [[nodiscard]] static Cost cost(Shape /*tile*/) { return {}; }
    static void cpu(Block<double> /*tile*/) {
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
    static void cuda(gpu::Stream& /*stream*/, Block<double> tile) { cpu(tile); }
};

class GridTeam : public testing::Test {
protected:
    void SetUp() override {
        if (world().size() == 1) GTEST_SKIP() << "it needs several ranks";
    }

    static Tile<double> zero_on(Graph& graph, int rank) {
        auto tile = graph.temporary<double>(rank, {1, 1}, Layout::column_major);
        graph.submit(codelets::Scale<double>{0}, write(tile));
        return tile;
    }
    static std::vector<int> all_ranks() { return grids().front().ranks(); }
    /// Two or more, in any order.
    static std::vector<int> any_ranks() {
        std::vector<int> ranks = all_ranks();
        for (Index i = 1; i < std::ssize(ranks); ++i) std::swap(ranks[i], ranks[between(0, i)]);
        ranks.resize(between(2, std::ssize(ranks)));
        return ranks;
    }
    static int expected_of(const std::vector<int>& ranks) {
        int sum = 0;
        for (const int rank : ranks) sum += rank + 1;
        return std::ranges::count(ranks, world().rank()) > 0 ? SumOfRanks::rounds * sum : 0;
    }
    static std::shared_ptr<int> submit_sum(Graph& graph, const std::vector<int>& ranks,
                                           const Tile<double>& tile, int fails_after = -1) {
        auto total = std::make_shared<int>();
        if (const auto team = graph.team(ranks, {sizeof(int)}))
            graph.submit(SumOfRanks{team, total, fails_after}, readwrite(tile));
        return total;
    }
};

TEST_F(GridTeam, TeamsThatOverlapKeepTheirOrderAcrossGraphsAndAgainstPriorities) {
    for_all([] {
        std::array graphs{Graph(engine()), Graph(engine())};
        std::vector<std::pair<std::shared_ptr<int>, int>> sums;
        for (int i = 0; i < 6; ++i) {
            Graph& graph = graphs[between(0, 1)];
            const std::vector<int> ranks = any_ranks();
            const auto priority = graph.with_priority(Priority{world().rank() % 2 == 0 ? i : -i});
            sums.emplace_back(submit_sum(graph, ranks, zero_on(graph, graph.rank())),
                              expected_of(ranks));
        }
        for (Graph& graph : graphs) graph.wait();
        for (const auto& [total, expected] : sums) EXPECT_EQ(*total, expected);
    });
}

// If rank 0 entered as soon as its own operand was ready, its worker could never make rank 1's.
TEST_F(GridTeam, NoRankEntersBeforeAllCan) {
    Graph graph(engine());
    const Tile<double> late = zero_on(graph, 0);
    const auto low = graph.with_priority(Priority{-100});
    for (int i = 0; i < 3; ++i) graph.submit(Dawdle{}, readwrite(late));
    const Tile<double> arrived = send_to(graph, late, 1);
    const auto high = graph.with_priority(Priority{100});
    const auto total =
        submit_sum(graph, all_ranks(), graph.rank() == 1 ? arrived : zero_on(graph, graph.rank()));
    graph.wait();
    EXPECT_EQ(*total, expected_of(all_ranks()));
}

TEST_F(GridTeam, AFailureAtAnyPointOnOneRankIsNamedOnAll) {
    for_all([] {
        const std::vector<int> ranks = any_ranks();
        const int culprit = ranks[between(0, std::ssize(ranks) - 1)];
        const auto fails_after = int(between(0, SumOfRanks::rounds));
        Graph failing(engine());
        const Tile<double> tile = zero_on(failing, failing.rank());
        submit_sum(failing, ranks, tile, failing.rank() == culprit ? fails_after : -1);
        submit_sum(failing, all_ranks(), tile);  // the culprit skips its body
        Graph next(engine());
        const auto total = submit_sum(next, ranks, zero_on(next, next.rank()));
        EXPECT_THAT([&] { failing.wait(); },
                    throws_saying("rank " + std::to_string(culprit) +
                                  ": a sum_of_ranks task failed: as planned"));
        next.wait();
        EXPECT_EQ(*total, expected_of(ranks));
    });
}

}  // namespace
}  // namespace inlay::test
