#pragma once

#include <optional>
#include <string>

#include "drivers/common/layout.hpp"
#include "drivers/common/process.hpp"

namespace inlay::hpl {

/// An option that takes a number or "auto".
struct Choice {
    bool given = false;
    std::optional<Index> value;
};

struct Options {
    std::string file;
    Choice order;
    Choice block;
    std::optional<int> grid_rows;
    std::optional<int> grid_cols;
    driver::Balance balance;
    PanelMethod panel = PanelMethod::automatic;
    Index repeat = 1;
    double duration = 0;
    std::string json_file;
    bool dry_run = false;
    std::optional<double> link;  ///< This and the next stand in for what is measured.
    std::optional<double> latency;
    bool mxp = false;
    EngineOptions engine;
};

/// Empty after --help or --version. Each rank has its own engine options, and rank 0's others.
std::optional<Options> parse_options(const driver::Arguments& arguments, const Communicator& ranks);

}  // namespace inlay::hpl
