#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "runtime/machine/resources.hpp"

struct starpu_sched_policy;

namespace inlay {

/// StarPU and StarPU-MPI, from start to shutdown, with the workers that `resources` describes.
class StarpuInstance {
public:
    static std::string version();
    static bool is_running();
    /// What the StarPU that the application has started has.
    static Resources of_application(const ResourceRequest& request, const Topology& topology);
    /// True of the StarPU that scripts/build-starpu makes. Another's thread must be made to yield.
    static bool message_thread_rests();

    /// Whether StarPU-MPI can give this MPI buffers that are on a GPU. It asks only an MPI that
    /// defines MPIX_CUDA_AWARE_SUPPORT, as Open MPI does and MPICH does not.
    static bool mpi_takes_gpu_buffers();

    /// `bus` is the bytes a second between the host and a GPU, unless `resources` has each link's.
    StarpuInstance(const Resources& resources, const Topology& topology,
                   starpu_sched_policy* policy, double bus);
    StarpuInstance(const StarpuInstance&) = delete;
    StarpuInstance& operator=(const StarpuInstance&) = delete;
    ~StarpuInstance();

    /// Collective. StarPU-MPI's thread inherits the caller's binding.
    /// With `through_host`, MPI gets no GPU buffers even if it takes them.
    void connect(const Communicator& ranks, bool through_host, double polling_seconds);
    [[nodiscard]] bool gives_mpi_gpu_buffers() const { return gives_mpi_gpu_buffers_; }
    /// The communicator that StarPU-MPI has for itself.
    [[nodiscard]] const Communicator& message_ranks() const { return message_ranks_; }

private:
    std::filesystem::path directory_;
    Communicator message_ranks_;
    bool gives_mpi_gpu_buffers_ = false;
};

}  // namespace inlay
