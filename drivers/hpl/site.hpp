#pragma once

#include "drivers/common/machine.hpp"
#include "drivers/hpl/options.hpp"

namespace inlay::hpl {

/// The ranks that solve a system together: the whole job, or with `--each` one node's or GPU's.
struct Site {
    /// Collective over the job, as is the destructor.
    Site(const Options& options, const Communicator& whole_job);

    /// Runs `step` on every rank of the job. If it throws at any site, all throw. Collective.
    void agree(const std::function<void()>& step) const;
    [[nodiscard]] Engine& engine() const { return *engine_; }

    const Communicator& job;
    driver::Machine jobs_machine;
    std::vector<int> members;  ///< Its ranks' numbers in the job.
    driver::Machine machine;

private:
    std::unique_ptr<Engine> engine_;
    bool alone_;
};

/// Why each GPU cannot have an HPL of its own, if that is so, starting with "needs".
std::optional<std::string> rank_without_own_gpu(const driver::Machine& machine);

}  // namespace inlay::hpl
