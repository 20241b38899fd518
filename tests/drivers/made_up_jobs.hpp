#pragma once
// Nodes, ranks and runs with the readings that a test chooses.

#include <numeric>

#include "drivers/health/records.hpp"

namespace inlay::test {

using Ranks = std::vector<health::RankRecord>;

inline Ranks like_ranks(int count) {
    Ranks ranks(count);
    for (int number = 0; health::RankRecord & rank : ranks) {
        rank.host = "node" + std::to_string(number);
        rank.rank = number++;
        rank.processor = "a";
        rank.cpu_workers = 4;
    }
    return ranks;
}

inline health::Run run_at(const std::vector<double>& rates,
                          const std::vector<std::string>& checksums = {}) {
    health::Run run{{{9, 3, 1, 4}, 3, 0, {}, {}, {}}, "code", "passed"};
    run.seconds = 1;
    run.gflops = std::accumulate(rates.begin(), rates.end(), 0.0);
    for (int rank = 0; rank < std::ssize(rates); ++rank) {
        run.ranks.push_back({{.share = 0.25, .gflops_while_busy = rates[rank]}, rank});
        if (!checksums.empty()) run.ranks.back().checksum = checksums[rank];
    }
    return run;
}

inline void give_gpu(health::RankRecord& rank) {
    rank.gpus = {"H100"};
    rank.gpu_uuids = {"GPU-" + std::to_string(rank.rank)};
}

/// For HWLOC_XMLFILE: a node with a card on its bus that CUDA does not offer.
inline std::string topology_with_a_dead_gpu(int cores) {
    const auto start = [](const char* type, int number, int cpus) {
        return fmt::format(
            R"(<object type="{0}" os_index="{1}" cpuset="{2:#x}" complete_cpuset="{2:#x}")"
            R"( nodeset="0x1" complete_nodeset="0x1">)",
            type, number, cpus);
    };
    const int all = (1 << cores) - 1;
    std::string text = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<topology version=\"2.0\">\n" +
                       start("Machine", 0, all) + start("NUMANode", 0, all) + "</object>";
    for (int core = 0; core < cores; ++core)
        text +=
            start("Core", core, 1 << core) + start("PU", core, 1 << core) + "</object></object>";
    return text + R"(<object type="PCIDev" pci_busid="0000:01:00.0")"
                  R"( pci_type="0302 [10de:2330] [0000:0000] a1"/></object></topology>)";
}

}  // namespace inlay::test
