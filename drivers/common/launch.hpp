#pragma once

#include <string>

namespace inlay::driver {

/// What the environment says of how this process was started.
struct Launch {
    static Launch from_environment();

    /// Throws if the launcher started several processes, and MPI gave this one a job of its own.
    void require_one_job(int ranks) const;

    bool needs_mpi = false;
    std::string sign_of_others;  ///< Such as "PMI_SIZE=4"; empty if it may be alone.
};

}  // namespace inlay::driver
