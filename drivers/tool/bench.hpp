#pragma once

#include <optional>
#include <string>
#include <vector>

#include "drivers/common/layout.hpp"
#include "drivers/common/process.hpp"

namespace inlay::bench {

struct Options {
    std::vector<Index> orders;
    std::vector<Index> blocks;
    std::optional<int> grid_rows;
    int rounds = 3;
    bool without_peers = false;
    std::string json_file;
    EngineOptions engine;
};

/// Times HPL's solve beside the peers. True if every case ran and passed its check. Collective.
bool bench_getrf(const Options& options, const Communicator& ranks);

}  // namespace inlay::bench
