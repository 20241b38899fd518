#include "drivers/common/launch.hpp"

#include <array>

#include "runtime/base/error.hpp"
#include "runtime/base/settings.hpp"
#include "runtime/machine/communicator.hpp"

namespace inlay::driver {
namespace {

struct Sign {
    const char* variable;
    int value_when_alone;
    /// Slurm also starts shells and serial programs, which have no MPI to join.
    bool always_mpi = true;
};

constexpr std::array signs{
    Sign{"OMPI_COMM_WORLD_SIZE", 1},  // Open MPI
    Sign{"PMI_SIZE", 1},              // MPICH's and Intel's Hydra, and srun with PMI-2
    Sign{"PMI_RANK", 0},
    Sign{"PMIX_RANK", 0},
    Sign{"PALS_RANKID", 0},          // HPE's mpiexec
    Sign{"ALPS_APP_PE", 0},          // aprun
    Sign{"MV2_COMM_WORLD_SIZE", 1},  // mpirun_rsh
    Sign{"MPIRUN_NPROCS", 1},
    Sign{"SLURM_STEP_NUM_TASKS", 1, false},  // srun with PMI-1, or none
};

}  // namespace

Launch Launch::from_environment() {
    Launch launch;
    for (const auto& [variable, when_alone, always_mpi] : signs) {
        const auto value = number_from(variable, 0);
        // An mpirun inside a Slurm step has the last word on its own job.
        if (!value || (launch.needs_mpi && !always_mpi)) continue;
        if (*value > when_alone) launch.sign_of_others = fmt::format("{}={}", variable, *value);
        launch.needs_mpi = launch.needs_mpi || always_mpi || *value > when_alone;
    }
    return launch;
}

void Launch::require_one_job(int ranks) const {
    if (ranks > 1 || sign_of_others.empty()) return;
    const auto several = fmt::format("the launcher started several processes ({})", sign_of_others);
    require_mpi(several);
    fail(Fault::invalid_argument,
         "{}, but MPI has made this one a job of its own. Use the mpiexec of the MPI that Inlay "
         "was built with, or `srun --mpi=pmix`",
         several);
}

}  // namespace inlay::driver
