#include "drivers/health/watchdog.hpp"

#include <algorithm>
#include <utility>

#include "drivers/health/stall.hpp"
#include "runtime/base/clock.hpp"
#include "runtime/base/settings.hpp"

namespace inlay::health {
namespace {

constexpr double longest_beat_period = 0.5;
constexpr double deputys_delay = 2;  // more than a beat takes, so that rank 0 is first if it can be

int choose_deputy(const std::vector<std::string>& nodes) {
    const auto elsewhere =
        std::ranges::find_if(nodes, [&](const auto& node) { return node != nodes.front(); });
    return elsewhere == nodes.end() ? 1 : int(elsewhere - nodes.begin());
}

std::vector<int> partners_of(int rank, int ranks, int deputy) {
    std::vector<int> partners;
    for (int other = 0; other < ranks; ++other) {
        const bool with_a_judge = rank == 0 || rank == deputy || other == 0 || other == deputy;
        if (other != rank && with_a_judge) partners.push_back(other);
    }
    return partners;
}

// Open MPI 5's launcher, PRRTE, sends SIGKILL 0.25 s after SIGTERM, and has no setting for it.
bool launcher_kills_soon() {
    return number_from("PRTE_LAUNCHED", 0).has_value();
}

}  // namespace

Watchdog::Watchdog(const Communicator& ranks, std::vector<std::string> nodes, double timeout,
                   const gpu::Device* gpu)
    : rank_(ranks.rank()),
      nodes_(std::move(nodes)),
      deputy_(choose_deputy(nodes_)),
      timeout_(timeout),
      heartbeats_(ranks, partners_of(rank_, ranks.size(), deputy_), gpu),
      last_look_(now()) {}

void Watchdog::advance_clock() {
    constexpr double longest_gap = 0.75;
    const double gap = now() - last_look_;
    // A launcher resumes a stopped rank just before it kills it. That rank should learn why.
    if (gap > longest_gap) Heartbeats::catch_up();
    last_look_ = now();
    awake_ += std::min(gap, longest_gap);
}

std::map<int, Beat> Watchdog::listen() {
    std::map<int, Beat> heard = heartbeats_.heard();
    for (const auto& [rank, beat] : heard) {
        Partner& partner = partners_[rank];
        if (partner.beats != beat.number) partner = {beat.number, awake_};
    }
    return heard;
}

std::optional<Stall> Watchdog::take_leave() {
    constexpr double time_to_answer = 0.4;  // Open MPI 4 kills a rank one second after its signal
    // With no time to wait for an answer, it takes a longer silence to blame a rank.
    const bool in_haste = launcher_kills_soon();
    const double lost_after = (in_haste ? 4 : 2) * longest_beat_period;
    const double signalled = awake_;
    std::map<int, RankState> states{{rank_, RankState::waiting}};
    for (bool in_doubt = !partners_.empty(); in_doubt;) {
        heartbeats_.send({.number = ++beats_sent_, .leaving = true});
        std::this_thread::sleep_for(std::chrono::milliseconds(100));  // for the beat to get out
        advance_clock();
        in_doubt = false;
        for (const auto& [rank, beat] : listen()) {
            const double heard = partners_[rank].last_heard;
            const bool answers = beat.leaving || heard > signalled;
            const bool is_lost = !answers && awake_ >= heard + lost_after &&
                                 (in_haste || awake_ >= signalled + time_to_answer);
            states[rank] = is_lost ? RankState::silent : RankState::waiting;
            if (!answers && !is_lost && !in_haste) in_doubt = true;
        }
    }
    const bool speaks = rank_ == 0 || (is_deputy() && states[0] == RankState::silent);
    return speaks ? diagnose_loss(states, rank_, nodes_, lost_after) : std::nullopt;
}

std::optional<Watchdog::Alarm> Watchdog::look(Index moves, bool busy) {
    advance_clock();
    if (const auto words = heartbeats_.last_words_heard())
        return Alarm{nlohmann::json::parse(*words), false};

    const bool judge = rank_ == 0 || is_deputy();
    const std::map<int, Beat> heard = listen();
    Index all_moves = moves;
    for (const auto& [rank, beat] : heard) all_moves += judge ? beat.moves : beat.all_moves;
    if (std::exchange(known_moves_, all_moves) != all_moves) last_move_ = awake_;

    const double timeout = timeout_;
    if (awake_ - last_beat_ >= std::min(longest_beat_period, timeout / 10)) {
        heartbeats_.send({++beats_sent_, moves, all_moves, busy});
        last_beat_ = awake_;
    }
    if (awake_ - last_move_ < timeout + deputys_delay * (rank_ == 0 ? 0 : judge ? 1 : 2)) return {};

    const auto state_of = [](bool has_task) {
        return has_task ? RankState::busy : RankState::waiting;
    };
    std::map<int, RankState> states{{rank_, state_of(busy)}};
    for (const auto& [rank, beat] : heard) {
        const bool silent = awake_ - partners_[rank].last_heard > timeout / 2;
        states[rank] = silent ? RankState::silent : state_of(beat.busy);
    }
    const Stall stall = diagnose_stall(states, rank_, nodes_, timeout);
    if (judge) heartbeats_.send_last_words(json_line(stall));
    return Alarm{stall};
}

}  // namespace inlay::health
