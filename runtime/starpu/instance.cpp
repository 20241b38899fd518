#include "runtime/starpu/instance.hpp"

#include <starpu.h>
#include <starpu_mpi.h>
#include <unistd.h>
#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>

#include "perfmodels/atomic_file.hpp"
#include "runtime/base/error.hpp"
#include "runtime/machine/scoped_environment.hpp"

#ifndef STARPU_NON_BLOCKING_DRIVERS
#error "Inlay needs a StarPU built without --enable-blocking-drivers"
#endif

namespace inlay {
namespace {

namespace fs = std::filesystem;

fs::path make_private_directory() {
    std::error_code ignored;
    for (const fs::path& base : {fs::temp_directory_path(ignored), fs::path("/dev/shm")}) {
        std::string name = base / "inlay-XXXXXX";
        if (!base.empty() && mkdtemp(name.data()) != nullptr) return name;
    }
    fail(Fault::io, "cannot make a temporary directory: {}", std::strerror(errno));
}

std::string repeat(const std::string& text, int times) {
    std::string all;
    for (int i = 0; i < times; ++i) all += text;
    return all;
}

/// StarPU's table has the NUMA nodes first, and then all of CUDA's devices. It wants MB/s, and
/// halves them.
std::string bandwidth_table(const Resources& resources, int numa_nodes, double bus) {
    std::vector<std::size_t> memories(STARPU_MAXNODES);  // their places in `links`
    for (std::size_t gpu = 0; gpu < resources.gpus.size(); ++gpu)
        memories.at(numa_nodes + resources.gpus[gpu].device.id) = gpu + 1;
    std::string table;
    for (const std::size_t from : memories) {
        for (const std::size_t to : memories) {
            const bool measured = !resources.links.empty() && from != to;
            table +=
                fmt::format("{:.0f}\t", 2 * (measured ? resources.links[from][to] : bus) / 1e6);
        }
        table += "\n";
    }
    return table;
}

/// Without these files StarPU measures the bus, which takes seconds and resets every GPU under
/// the caller.
void describe_bus(const fs::path& directory, const Resources& resources, const Topology& topology,
                  double rate) {
    const int numa_nodes = std::min(int(topology.numa_nodes().size()), STARPU_MAXNUMANODES);
    int gpus = 0;
#ifdef STARPU_USE_CUDA
    gpus = gpu::inventory(STARPU_MAXCUDADEVS).counted;
#endif
    std::string affinity = "# GPU\tNUMA0\n";
    for (int gpu = 0; gpu < gpus; ++gpu) {
        affinity += std::to_string(gpu);
        for (int node = 0; node < numa_nodes; ++node) affinity += fmt::format("\t{}", node);
        affinity += "\n";
    }
    const fs::path bus = directory / "bus";
    fs::create_directory(bus);
    replace_file(bus / "inlay.config", fmt::format("{}\n{}\n{}\n{}", topology.core_count(),
                                                   numa_nodes, gpus, repeat("0\n", STARPU_NRAM)));
    replace_file(bus / "inlay.affinity", affinity);
    replace_file(bus / "inlay.latency",  // microseconds
                 repeat(repeat("10\t", STARPU_MAXNODES) + "\n", STARPU_MAXNODES));
    replace_file(bus / "inlay.bandwidth", bandwidth_table(resources, numa_nodes, rate));
    replace_file(bus / "inlay.platform.xml", "");
    replace_file(bus / "inlay.platform.v4.xml", "");
}

}  // namespace

bool StarpuInstance::message_thread_rests() {
#ifdef STARPU_MPI_RESTS_WHEN_IDLE
    return true;
#else
    return false;
#endif
}

bool StarpuInstance::mpi_takes_gpu_buffers() {
#if defined(STARPU_USE_CUDA) && defined(MPIX_CUDA_AWARE_SUPPORT)
    return starpu_get_env_number("STARPU_MPI_GPUDIRECT") != 0 && MPIX_Query_cuda_support() != 0;
#else
    return false;
#endif
}

bool StarpuInstance::is_running() {
    return starpu_is_initialized() != 0;
}

Resources StarpuInstance::of_application(const ResourceRequest& request, const Topology& topology) {
    require(request.cpus == automatic && request.gpus == automatic,
            "the application has started StarPU, so its workers cannot be chosen");
    Resources resources;
    resources.node = node_name();
    resources.processor = topology.processor_name();
    resources.joined = true;
    resources.cores.cores = topology.cores_in(topology.binding_before_open_mp());
    resources.cores.cpu_workers.resize(starpu_cpu_worker_get_count());
    require(
        starpu_worker_get_count() == starpu_cpu_worker_get_count() + starpu_cuda_worker_get_count(),
        "the application's StarPU has workers that are neither cores nor CUDA GPUs");
    std::vector<gpu::Device> devices;
    for (const gpu::Device& device : starpu_cuda_worker_get_count() > 0
                                         ? gpu::inventory().devices
                                         : std::vector<gpu::Device>{}) {
        if (starpu_worker_get_by_devid(STARPU_CUDA_WORKER, device.id) < 0) continue;
        const std::size_t free = gpu::open(device);
        resources.gpus.push_back({device, std::min(free - std::min(free, gpu_memory_for_libraries),
                                                   request.gpu_memory.value_or(free))});
        devices.push_back(device);
    }
    if (devices.size() > 1) resources.links = gpu::measure_links(devices);
    return resources;
}

std::string StarpuInstance::version() {
    return fmt::format("StarPU {}.{}.{}", STARPU_MAJOR_VERSION, STARPU_MINOR_VERSION,
                       STARPU_RELEASE_VERSION);
}

StarpuInstance::StarpuInstance(const Resources& resources, const Topology& topology,
                               starpu_sched_policy* policy, double bus)
    : directory_(make_private_directory()) {
    const bool thread_per_stream = resources.cores.gpu_threads.size() > resources.gpus.size();
    const ScopedEnvironment environment({
        {"STARPU_PERF_MODEL_DIR", directory_},
        {"STARPU_HOSTNAME", "inlay"},
        {"STARPU_SILENT", "1"},
        {"STARPU_WORKERS_NOBIND", "1"},  // the engine binds them, knowing the node's other ranks
        {"STARPU_NWORKER_PER_CUDA", std::to_string(streams_per_gpu)},
        {"STARPU_CUDA_THREAD_PER_WORKER", thread_per_stream ? "1" : "0"},
        {"STARPU_USE_NUMA", "0"},
        {"STARPU_MINIMUM_CLEAN_BUFFERS", "0"},  // no host copies made just in case
        {"STARPU_TARGET_CLEAN_BUFFERS", "0"},
    });
    starpu_conf conf{};
    starpu_conf_init(&conf);
    starpu_conf_noworker(&conf);
    conf.precedence_over_environment_variables = 1;
    conf.catch_signals = 0;
    conf.reserve_ncpus = 0;
    conf.ncpus = int(resources.cores.cpu_workers.size());
    conf.ncuda = int(resources.gpus.size());
    conf.use_explicit_workers_cuda_gpuid = 1;
    for (int i = 0; i < STARPU_NMAXWORKERS && conf.ncuda > 0; ++i) {
        conf.workers_cuda_gpuid[i] = resources.gpus[i % conf.ncuda].device.id;
    }
    conf.sched_policy = policy;
    conf.sched_policy_name = nullptr;

    // The files are read only now, so not even a killed run leaves them behind.
    const std::shared_ptr<void> cleanup(nullptr, [this](void*) {
        std::error_code ignored;
        fs::remove_all(directory_, ignored);
    });
    describe_bus(directory_, resources, topology, bus);
    if (const int status = starpu_init(&conf); status != 0) {
        fail(Fault::device, "StarPU could not start: {}", std::strerror(-status));
    }
}

void StarpuInstance::connect(const Communicator& ranks, bool through_host, double polling_seconds) {
    if (ranks.size() == 1) return;
    gives_mpi_gpu_buffers_ = !through_host && mpi_takes_gpu_buffers();
    const ScopedEnvironment environment({
        {"STARPU_MPI_NOBIND", "1"},
        {"STARPU_MPI_IDLE_POLLING", std::to_string(std::lround(1e6 * polling_seconds))},
        {"STARPU_MPI_CACHE", "0"},
        {"STARPU_MPI_COOP_SENDS", "0"},
        {"STARPU_MPI_NDETACHED_SEND", "0"},  // the graphs' workspace limits are the bound
        {"STARPU_MPI_GPUDIRECT", gives_mpi_gpu_buffers_ ? "1" : "0"},
    });
    message_ranks_ = Communicator::duplicate(ranks.mpi_handle());
    starpu_mpi_init_comm(nullptr, nullptr, 0, MPI_Comm_f2c(message_ranks_.mpi_handle()));
}

StarpuInstance::~StarpuInstance() {
    starpu_task_wait_for_all();
    if (message_ranks_.size() > 1) {
        starpu_mpi_shutdown_comm(MPI_Comm_f2c(message_ranks_.mpi_handle()));
    }
    starpu_shutdown();
    std::error_code ignored;
    fs::remove_all(directory_, ignored);  // StarPU makes it again to look for stored models
}

}  // namespace inlay
