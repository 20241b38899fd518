#pragma once

#include <optional>
#include <string>

#include "drivers/common/layout.hpp"
#include "drivers/common/process.hpp"

namespace inlay::hpl {

/// An option that takes a list of numbers, or "auto".
struct Choice {
    bool given = false;
    std::vector<Index> values;
};

/// For a dry run: what stands in for the machine that it runs on.
struct Cluster {
    std::optional<int> ranks;
    std::optional<int> ranks_per_node;
    std::optional<std::size_t> host_memory;
    std::string gpu_model;
    std::optional<double> link;
    std::optional<double> latency;
};

/// What gets an HPL of its own.
enum class Each { node, gpu };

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
    Cluster cluster;
    std::string dat_file;  ///< To write the plan to.
    bool check = false;
    std::optional<Each> each;
    bool sensors = true;
    std::optional<double> least_gflops;
    std::optional<double> stall_timeout;
    driver::Method method = driver::Method::hpl;
    EngineOptions engine;

    [[nodiscard]] bool burns_in() const { return duration > 0 || repeat > 1; }
    /// Whether the machine is what is judged, and not only the runs, as netlib's program does.
    [[nodiscard]] bool asks_for_verdict() const { return burns_in() || each || least_gflops; }
};

/// Empty after --help or --version. Each rank has its own engine options, and rank 0's others.
std::optional<Options> parse_options(const driver::Arguments& arguments, const Communicator& ranks);

}  // namespace inlay::hpl
