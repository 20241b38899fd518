#pragma once

#include <optional>
#include <string>
#include <vector>

#include "drivers/common/layout.hpp"
#include "drivers/common/process.hpp"
#include "drivers/tool/bench/benchmark.hpp"

namespace inlay::bench {

struct Options {
    std::vector<Index> orders;
    std::vector<Index> blocks;
    std::vector<Index> right_hand_sides;
    Index rows = 0;
    bool upper = false;
    std::vector<std::string> types;
    std::string data;  ///< "host", "pinned", "device", or empty for the GPU where there is one.
    std::optional<int> grid_rows;
    int rounds = 3;
    bool without_peers = false;
    bool random = false;  ///< For gesv_mixed, in place of a dominant diagonal.
    std::vector<std::string> batched_routines;
    std::vector<Index> batch_mebibytes;
    std::string math;
    bool sweeps = false;
    std::string chart_file;
    std::string json_file;
    EngineOptions engine;
};

template <class T>
std::vector<T> or_else(const std::vector<T>& given, std::vector<T> fallback) {
    return given.empty() ? fallback : given;
}

/// Times routines beside their peers. True if every case passed its check. Collective.
bool bench(const std::vector<Benchmark>& benchmarks, const Options& options,
           const Communicator& ranks);
/// The same for HPL's solve.
bool bench_hpl(const Options& options, const Communicator& ranks);

}  // namespace inlay::bench
