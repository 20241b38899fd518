#pragma once

#include "drivers/common/process.hpp"

namespace inlay::acceptance {

constexpr const char* accept_summary =
    "Accept a cluster: the check, each GPU, each node and a burn-in";

/// `inlay accept`. It returns the exit status. Collective.
int accept_cluster(const driver::Arguments& arguments, const Communicator& job);

}  // namespace inlay::acceptance
