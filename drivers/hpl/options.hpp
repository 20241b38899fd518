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
    std::optional<double> share{};  ///< Of the memory, for N.
};

/// A GPU that has no model, in flop/s, bytes and seconds.
struct DataSheet {
    double fp64 = 0, bandwidth = 0;
    std::optional<double> memory, bus;
};

/// For a dry run: what stands in for the machine that it runs on.
struct Cluster {
    std::optional<int> ranks;
    std::optional<int> ranks_per_node;
    std::optional<std::size_t> host_memory;
    std::string gpu_model;
    std::optional<DataSheet> data_sheet;  ///< If that is what `gpu_model` holds.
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
    std::string metrics_file;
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

    // What only `inlay accept` changes.
    bool resumes = false;  ///< It goes on with the JSON file that is there.
    double seconds_of_check = 7;
    double seconds_of_run = 4;                   ///< At DGEMM's rate, where nothing gives N.
    Index largest_order = (Index{1} << 31) - 1;  ///< That may be chosen.

    /// Its name as a step of an acceptance.
    [[nodiscard]] const char* step() const {
        return check ? "check" : !each ? "burn-in" : each == Each::gpu ? "gpus" : "hosts";
    }
    [[nodiscard]] bool burns_in() const { return duration > 0 || repeat > 1; }
    /// Whether the machine is what is judged, and not only the runs, as netlib's program does.
    [[nodiscard]] bool asks_for_verdict() const { return burns_in() || each || least_gflops; }
};

/// Describes a program, and adds its options to those for the problem and the burn-in.
using AddOptions = std::function<void(CLI::App&, Options&)>;
/// Those that only inlay-hpl has.
void add_own_options(CLI::App& app, Options& options);

/// Empty after --help or --version. Each rank has its own engine options, and rank 0's others.
std::optional<Options> parse_options(const driver::Arguments& arguments, const Communicator& ranks,
                                     const AddOptions& add_options);

}  // namespace inlay::hpl
