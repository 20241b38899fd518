#include "runtime/base/crew.hpp"

#include <thread>

#include "tests/support/oracle.hpp"
#include "tests/support/placed.hpp"

namespace inlay::test {
namespace {

/// Only the first `present` members come.
void lead_crew(int members, int present, const std::function<void()>& body) {
    Crew crew(members);
    std::vector<std::jthread> helpers;
    for (int member = 1; member < present; ++member)
        helpers.emplace_back([&crew, member] { crew.help(member); });
    crew.lead(body);
}

TEST(Crew, EachIndexIsDoneOnceWhoeverComes) {
    for_all([] {
        const auto members = int(between(1, 5));
        std::vector<int> visits(between(0, 500));
        constexpr int rounds = 50;
        lead_crew(members, int(between(1, members)), [&] {
            for (int round = 0; round < rounds; ++round) {
                Crew::divide(std::ssize(visits), [&](int /*part*/, Range indices) {
                    for (Index i = indices.begin; i < indices.end; ++i) ++visits[i];
                });
            }
        });
        RC_ASSERT(visits == std::vector(visits.size(), rounds));
    });
}

TEST(Crew, WhatAPartThrowsReachesTheLeader) {
    const auto body = [] {
        Crew::divide(300, [](int part, Range /*indices*/) {
            if (part == 2) throw Error(Fault::task, "as planned");
        });
    };
    EXPECT_THAT([&] { lead_crew(3, 3, body); }, throws_saying("as planned"));
    EXPECT_EQ(Crew::size(), 1);
}

TEST(Crew, SharesATallLuWhichMatchesLapackAndRepeatsToTheBit) {
    stop_engine();
    EngineOptions options = engine_options();
    options.record = true;
    const Runtime recording(detail::Session::start(options, {}, 48));
    const auto traced = recording.session()->engine.trace_this();
    auto expected = Dense<double>::random({20011, 90}, 5);
    std::array results{expected, expected};
    std::vector<Index> pivots(expected.cols());
    for (Dense<double>& a : results)
        getrf(recording, view(a.block().data, a.rows(), a.cols(), a.block().ld), pivots);

    const std::vector<Timeline::Run> runs = recording.session()->engine.timeline().runs;
    constexpr int panels = 4;
    EXPECT_EQ(std::ranges::count(runs, "factor_panel", &Timeline::Run::kind),
              panels * recording.cpu_count());
    for (Index& pivot : pivots) --pivot;
    EXPECT_EQ(pivots, oracle::Reference<double>::getrf(expected.block()).pivots);
    EXPECT_TRUE(close(results[0], expected, 1e-11));
    EXPECT_EQ(results[0].storage(), results[1].storage());
}

}  // namespace
}  // namespace inlay::test
