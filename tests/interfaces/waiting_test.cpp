// Algorithms that wait for a value, and the calls that are made meanwhile.

#include <future>

#include "algorithms/common/host_columns.hpp"
#include "tests/support/algebra.hpp"

namespace inlay::test {
namespace {

using detail::AddressRange;

TEST(Submitter, OnlyUnrelatedTurnsPassOneThatWaits) {
    const auto bytes = [](Index begin) { return AddressRange{begin, 10, 10, 1}; };
    std::promise<void> value;
    std::mutex mutex;
    std::string order;
    const auto note = [&](char name) {
        return [&, name] {
            const std::scoped_lock lock(mutex);
            order += name;
        };
    };
    detail::Submitter submitter;
    const auto waits = [&] {
        submitter.stand_aside([&] { value.get_future().wait(); });
        note('a')();
    };
    submitter.enqueue({waits, {bytes(0)}, true});
    submitter.enqueue({note('b'), {bytes(5), bytes(100)}});
    submitter.enqueue({note('c'), {bytes(105)}});  // it follows b, which follows a
    submitter.enqueue({note('d'), {bytes(200)}, true});
    submitter.enqueue({.submit = note('e'), .may_overtake = false});
    submitter.enqueue({note('f'), {bytes(300)}});
    submitter.wait_for(5);
    EXPECT_TRUE(submitter.may_use(bytes(200)));
    EXPECT_FALSE(submitter.may_use(bytes(300)));
    value.set_value();
    submitter.wait_through(5);
    EXPECT_EQ(order, "fabcde");
}

// The solve cannot get its pivots, nor its norms, until the product has been waited for.
TEST(Waiting, ASolveHoldsUpNoUnrelatedCall) {
    for (const bool mixed : {false, true}) {
        auto a = Placed<double>::in_blocks(Dense<double>({4, 4}), 4);
        auto b = Placed<double>::in_blocks(Dense<double>({4, 1}, 6), 4);
        std::promise<void> product_has_ended;
        const std::shared_future<void> signal = product_has_ended.get_future();
        auto filled = async::fill(runtime(), a.matrix(), [&](Index i, Index j) {
            signal.wait();
            return i == j ? 2.0 : 0.0;
        });
        Future<MixedStatus> refined;
        Future<LuStatus> solved;
        if (mixed) refined = async::gesv_mixed(runtime(), a.matrix(), b.matrix());
        if (!mixed) solved = async::gesv(runtime(), a.matrix(), b.matrix());
        double three = 3;
        double nine = 0;
        gemm(runtime(), 1, view(&three, 1, 1, 1), view(&three, 1, 1, 1), 0, view(&nine, 1, 1, 1));
        EXPECT_EQ(nine, 9);
        product_has_ended.set_value();
        filled.get();
        EXPECT_EQ(mixed ? refined.get().info : solved.get().info, 0);
        EXPECT_TRUE(close(b.result(), Dense<double>({4, 1}, 3)));
    }
}

// Each solve's result is the next one's input, and other systems are solved in between.
TEST(GridWaiting, MixedSolvesChainAndInterleave) {
    for_all([] {
        const bool distributed = draw_setting();
        const Index n = between(1, 24);
        auto definite = Dense<double>({n, n}, 1);
        for (Index i = 0; i < n; ++i) definite(i, i) += double(n);
        Placed a(definite, distributed);
        Placed local(definite, false);
        Placed b(Dense<double>({n, 2}, 1), distributed);
        Placed local_b(Dense<double>({n, 1}, 1), false);
        std::vector<Future<MixedStatus>> solves;
        for (int round = 0; round < 2; ++round) {
            solves.push_back(async::gesv_mixed(runtime(), a.matrix(), b.matrix()));
            solves.push_back(async::gesv_mixed(runtime(), local.matrix(), local_b.matrix()));
            solves.push_back(async::posv_mixed(runtime(), Triangle::upper, a.matrix(), b.matrix()));
        }
        const double of_a = norm(runtime(), Norm::one, a.matrix());
        for (Future<MixedStatus>& solve : solves) RC_ASSERT(!solve.get().fell_back);
        // A column of ones is an eigenvector, with A's norm as its eigenvalue.
        RC_ASSERT(of_a == 2.0 * double(n));
        must(close(b.result(), Dense<double>({n, 2}, std::pow(of_a, -4)), 1e-13));
        must(close(local_b.result(), Dense<double>({n, 1}, std::pow(of_a, -2)), 1e-13));
    });
}

TEST(GridWaiting, EveryRankGetsEachRanksNumber) {
    Graph graph(engine());
    const Column all = ColumnSums<double>::from_each_rank(graph, 10 + world().rank());
    graph.wait();
    ASSERT_EQ(std::ssize(all), world().size());
    for (Index rank = 0; rank < world().size(); ++rank) EXPECT_EQ(all[rank], 10 + rank);
}

}  // namespace
}  // namespace inlay::test
