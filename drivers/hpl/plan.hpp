#pragma once

#include <string>
#include <vector>

#include "drivers/hpl/input.hpp"
#include "drivers/hpl/options.hpp"

namespace inlay::hpl {

/// Rank 0 reads the file for all. Empty lists mean that there was none. Collective.
Input load_input(Options& options, const Communicator& ranks);

/// The runs to do: the file, overridden by the options, with every "auto" resolved.
struct Plan {
    Input input;
    driver::Balance balance;
    Index repeat = 1;
    std::vector<std::string> notes;

    /// Every run is one of these with a variant's name.
    struct Case {
        Index order;
        driver::Setting setting;
    };
    [[nodiscard]] std::vector<Case> cases() const;
    [[nodiscard]] Index runs_per_case() const { return input.variant_count() * repeat; }
};

/// For a dry run, `machine` grows to the largest grid, with ranks like its first. Where the `job`
/// has several machines, all get the same N and NB. Collective.
Plan make_plan(Input input, const Options& options, driver::Machine& machine,
               const Communicator& job);

/// What a user should know about how NB is used for this problem.
std::vector<std::string> advice_on(const driver::Problem& problem, const driver::Machine& machine);

}  // namespace inlay::hpl
