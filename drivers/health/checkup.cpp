#include "drivers/health/checkup.hpp"

#include <fmt/format.h>

#include "codelets/base/codelet.hpp"
#include "drivers/common/relative_rates.hpp"
#include "drivers/health/parts.hpp"
#include "drivers/health/wording.hpp"
#include "runtime/base/clock.hpp"
#include "runtime/graph/graph.hpp"

namespace inlay::health {
namespace {

/// One rate of every rank, or of its link to the next.
struct Measure {
    const char* name;
    const char* unit;
    double outlier_below;  ///< Of like ones' rate. The noisier the measure, the lower it is.
    std::vector<driver::Reading> readings{};
};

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

/// GB a second that the cores read and write, in vectors too long for their caches.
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
    const double rate = bytes / (now() - start) / 1e9;
    graph.wait();
    return rate;
}

/// GB a second between this rank and the next in a ring. Even links go first, then odd ones, and
/// last the one that closes the ring, so no rank is on two at once.
double measure_link(const Communicator& ranks) {
    constexpr int round_trips = 9;
    const int last = ranks.size() - 1;
    const int own = ranks.rank();
    std::vector<std::byte> message(std::size_t{4} << 20);
    const auto turn_of = [&](int first) { return first == last ? 2 : first % 2; };
    const int previous = own == 0 ? last : own - 1;
    double rate = 0;
    for (int turn = 0; turn < (last > 1 ? 3 : last); ++turn) {
        ranks.barrier();
        if (turn_of(previous) == turn) time_message(ranks, previous, message, round_trips);
        if (turn_of(own) != turn) continue;
        const double seconds = time_message(ranks, own == last ? 0 : own + 1, message, round_trips);
        rate = double(message.size()) / seconds / 1e9;
    }
    return rate;
}

/// In GB a second, of the slowest of this rank's GPUs, or zero.
gpu::CopyRates measure_gpus(const Engine& engine) {
    gpu::CopyRates slowest;
    for (const Resources::Gpu& used : engine.resources().gpus) {
        const auto [memory, bus] = gpu::measure_copies(used.device);
        if (slowest.bus == 0) slowest = {HUGE_VAL, HUGE_VAL};
        slowest = {std::min(slowest.memory, memory / 1e9), std::min(slowest.bus, bus / 1e9)};
    }
    return slowest;
}

std::array<Measure, 5> measure_all(Engine& engine, const driver::Machine& machine) {
    const Communicator& ranks = engine.ranks();
    const auto gemm = ranks.all_gather_values(driver::measure_gflops(engine, 5));
    const auto memory = ranks.all_gather_values(measure_memory(engine, 2));
    gpu::CopyRates own;
    ranks.agree([&] { own = measure_gpus(engine); });
    const auto gpus = ranks.all_gather_values(own);
    const auto link = ranks.all_gather_values(measure_link(ranks));
    std::array measures{Measure{"DGEMM", "Gflop/s", 0.9}, Measure{"memory", "GB/s", 0.8},
                        Measure{"GPU memory", "GB/s", 0.8}, Measure{"bus", "GB/s", 0.7},
                        Measure{"link to the next rank", "GB/s", 0.6}};
    for (std::size_t number = 0; number < machine.size(); ++number) {
        const driver::RankInfo& rank = machine[number];
        const bool same_node = rank.host == machine[(number + 1) % machine.size()].host;
        measures[0].readings.push_back({rank.hardware(), gemm[number]});
        measures[1].readings.push_back(
            {fmt::format("{} {}", rank.processor, rank.cpu_workers), memory[number]});
        measures[2].readings.push_back({rank.hardware(), gpus[number].memory});
        measures[3].readings.push_back({rank.hardware(), gpus[number].bus});
        measures[4].readings.push_back(
            {same_node ? "within a node" : "between nodes", link[number]});
    }
    return measures;
}

}  // namespace

bool check_up(Engine& engine, const driver::Machine& machine) {
    const auto measures = measure_all(engine, machine);
    const std::vector<RankRecord> ranks = driver::describe(engine, machine).ranks;
    std::vector<std::string> lines(machine.size());
    std::string outliers;
    for (const auto& suspects : {unusable_gpus(ranks), odd_parts(ranks)}) {
        for (const Suspect& suspect : suspects)
            outliers += fmt::format("Outlier: {}: {}\n", suspect.name, suspect.evidence);
    }
    std::string uncompared;
    for (const Measure& measure : measures) {
        std::vector<int> unmatched;
        const auto relative = driver::relative_rates(measure.readings);
        for (std::size_t rank = 0; rank < machine.size(); ++rank) {
            const double rate = measure.readings[rank].rate;
            if (rate == 0) continue;
            lines[rank] += fmt::format("{} {} {:.4g} {}", lines[rank].empty() ? ":" : ",",
                                       measure.name, rate, measure.unit);
            if (!relative[rank]) unmatched.push_back(int(rank));
            const double share = relative[rank].value_or(1);
            if (share >= measure.outlier_below) continue;
            const std::string part = &measure == &measures.back()
                                         ? "link to " + ranks[(rank + 1) % machine.size()].name()
                                         : measure.name;
            outliers += fmt::format("Outlier: {}: its {} has {:.0f}% of like ones' rate\n",
                                    ranks[rank].name(), part, 100 * share);
        }
        if (unmatched.empty()) continue;
        uncompared += fmt::format("Not compared, as no other is like it: {}, on {}\n", measure.name,
                                  name_of_ranks(unmatched));
    }
    if (engine.ranks().rank() == 0) {
        std::string text = driver::describe_hardware(engine, machine);
        for (std::size_t rank = 0; rank < machine.size(); ++rank)
            text += ranks[rank].name() + lines[rank] + "\n";
        const bool lone = machine.size() == 1;
        text += (lone ? "With one rank, nothing was compared.\n" : uncompared) + outliers;
        if (!lone && outliers.empty()) text += "There are no outliers.\n";
        std::fputs(text.c_str(), stdout);
    }
    return outliers.empty();
}

}  // namespace inlay::health
