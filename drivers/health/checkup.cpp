#include "drivers/health/checkup.hpp"

#include "codelets/base/codelet.hpp"
#include "runtime/base/clock.hpp"
#include "runtime/graph/graph.hpp"

namespace inlay::health {
namespace {

struct CopyMemory {
    static constexpr const char* name = "copy_memory";
    [[nodiscard]] Cost cost(Shape from, Shape /*to*/) const {
        return cost_of<double>(0, 2 * from.entries());
    }
    void cpu(Block<const double> from, Block<double> to) const {
        std::copy_n(from.data, from.rows, to.data);
    }
};

struct TouchMemory {
    static constexpr const char* name = "touch_memory";
    [[nodiscard]] Cost cost(Shape vector) const { return cost_of<double>(0, vector.entries()); }
    void cpu(Block<double> vector) const { std::fill_n(vector.data, vector.rows, 1.0); }
};

/// Bytes a second that the cores read and write, in vectors too long for their caches.
double measure_memory(Engine& engine, double seconds) {
    constexpr Shape vector{Index{4} << 20, 1};
    Graph graph(engine);
    std::vector<Tile<double>> vectors(2 * std::size_t(engine.cpu_count()));
    for (Tile<double>& each : vectors) {
        each = graph.temporary<double>(graph.rank(), vector, Layout::column_major, no_gpu);
        graph.submit(TouchMemory{}, write(each));
    }
    graph.wait();
    const double start = now();
    double bytes = 0;
    while (!vectors.empty() && now() - start < seconds) {
        for (std::size_t i = 0; i < vectors.size(); i += 2)
            graph.submit(CopyMemory{}, read(vectors[i]), readwrite(vectors[i + 1]));
        graph.drain();
        bytes += double(vectors.size()) * vector.entries() * sizeof(double);
    }
    const double rate = bytes / (now() - start);
    graph.wait();
    return rate;
}

/// Bytes a second. Both ranks call it, and the lower one's result is the exact one.
double time_link(const Communicator& ranks, int partner) {
    constexpr int round_trips = 9;
    std::vector<std::byte> message(std::size_t{4} << 20);
    return double(message.size()) / time_message(ranks, partner, message, round_trips);
}

/// Between this rank and the next in a ring. Even links go first, then odd ones, and last the one
/// that closes the ring, so no rank is on two at once.
double measure_link(const Communicator& ranks) {
    const int last = ranks.size() - 1;
    const int own = ranks.rank();
    const auto turn_of = [&](int first) { return first == last ? 2 : first % 2; };
    const int previous = own == 0 ? last : own - 1;
    double rate = 0;
    for (int turn = 0; turn < (last > 1 ? 3 : last); ++turn) {
        ranks.barrier();
        if (turn_of(previous) == turn) time_link(ranks, previous);
        if (turn_of(own) == turn) rate = time_link(ranks, own == last ? 0 : own + 1);
    }
    return rate;
}

/// A slow link does not say which of its ends is at fault. So a rank that has no fast link to
/// another node is tried with an end of the fastest.
void measure_network(const Communicator& ranks, const driver::Machine& machine,
                     std::vector<RankRates>& rates, const std::function<void()>& moved) {
    const auto next = [&](int rank) { return (rank + 1) % ranks.size(); };
    double fastest = 0;
    int its_start = 0;
    for (int rank = 0; rank < ranks.size(); ++rank) {
        if (machine[rank].host == machine[next(rank)].host) continue;
        for (const int end : {rank, next(rank)})
            rates[end].network = std::max(rates[end].network, rates[rank].link);
        if (rates[rank].link > fastest) its_start = rank;
        fastest = std::max(fastest, rates[rank].link);
    }
    constexpr double fast_enough = 0.95;
    for (int rank = 0; rank < ranks.size(); ++rank) {
        double& best = rates[rank].network;
        if (best == 0 || best >= fast_enough * fastest) continue;
        const int partner =
            machine[rank].host == machine[its_start].host ? next(its_start) : its_start;
        const auto [lower, upper] = std::minmax(rank, partner);
        if (ranks.rank() == upper) time_link(ranks, lower);
        best = std::max(best, ranks.max(ranks.rank() == lower ? time_link(ranks, upper) : 0));
        moved();
    }
}

/// Of the slowest of this rank's GPUs.
void measure_gpus(const Engine& engine, RankRates& slowest) {
    if (engine.gpu_count() > 0) slowest.gpu_memory = slowest.bus = HUGE_VAL;
    for (const Resources::Gpu& used : engine.resources().gpus) {
        const auto [memory, bus] = gpu::measure_copies(used.device);
        slowest.gpu_memory = std::min(slowest.gpu_memory, memory);
        slowest.bus = std::min(slowest.bus, bus);
    }
}

}  // namespace

// A fault slows every round, and a passing disturbance only one, so the best counts.
std::vector<RankRates> check_up(Engine& engine, const driver::Machine& machine, double seconds,
                                const std::function<void()>& moved) {
    constexpr int rounds = 3;
    const Communicator& ranks = engine.ranks();
    RankRates own;
    for (int round = 0; round < rounds; ++round) {
        ranks.agree([&] {
            own.dgemm =
                std::max(own.dgemm, 1e9 * driver::measure_gflops(engine, 0.7 * seconds / rounds));
        });
        ranks.agree([&] {
            own.memory = std::max(own.memory, measure_memory(engine, 0.3 * seconds / rounds));
        });
    }
    ranks.agree([&] { measure_gpus(engine, own); });
    own.link = measure_link(ranks);
    std::vector<RankRates> rates = ranks.all_gather_values(own);
    measure_network(ranks, machine, rates, moved);
    return rates;
}

}  // namespace inlay::health
