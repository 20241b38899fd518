// StarpuInstance on a platform written for SimGrid: each GPU has a link of its own each way to the
// host, and to every other GPU.

#include <dlfcn.h>
#include <simgrid/host.h>
#include <starpu.h>

#include <cstring>
#include <simgrid/s4u/Engine.hpp>

#include "perfmodels/atomic_file.hpp"
#include "perfmodels/store.hpp"
#include "runtime/base/error.hpp"
#include "runtime/starpu/instance.hpp"
#include "simulator/node.hpp"

namespace inlay {
namespace {

constexpr double link_latency = 10e-6;

std::string platform(int cpus, int gpus, double bus) {
    std::string hosts = R"(<host id="MAIN" speed="1f"/><host id="RAM" speed="1f"/>)";
    for (int cpu = 0; cpu < std::max(1, cpus); ++cpu)
        hosts += fmt::format(R"(<host id="CPU{}" speed="2Gf"/>)", cpu);
    for (int gpu = 0; gpu < gpus; ++gpu) {
        hosts += fmt::format(
            R"(<host id="CUDA{}" speed="2Gf"><prop id="model" value="GPU"/><prop id="memsize" value="{}"/><prop id="memcpy_peer" value="1"/></host>)",
            gpu, 2 * simulator::node().gpu_memory);
    }
    std::string links;
    std::string routes;
    const auto name = [](int node) { return node == 0 ? "RAM" : fmt::format("CUDA{}", node - 1); };
    for (int from = 0; from <= gpus; ++from) {
        for (int to = 0; to <= gpus; ++to) {
            if (from == to) continue;
            links += fmt::format(R"(<link id="{}-{}" bandwidth="{:.0f}Bps" latency="{:f}s"/>)",
                                 name(from), name(to),
                                 simulator::node().rate_between(from, to, bus), link_latency);
            routes += fmt::format(
                R"(<route src="{0}" dst="{1}" symmetrical="NO"><link_ctn id="{0}-{1}"/></route>)",
                name(from), name(to));
        }
    }
    return fmt::format(R"(<?xml version='1.0'?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
<config><prop id="network/model" value="CM02"/><prop id="network/TCP-gamma" value="-1"/>
<prop id="network/crosstraffic" value="0"/></config>
<zone id="node" routing="Full">{}{}{}</zone>
</platform>
)",
                       hosts, links, routes);
}

void describe_node(const std::filesystem::path& files, int cpus, int gpus, double bus) {
    std::string latencies;
    std::string bandwidths;
    for (int from = 0; from < STARPU_MAXNODES; ++from) {
        for (int to = 0; to < STARPU_MAXNODES; ++to) {
            const char end = to + 1 < STARPU_MAXNODES ? '\t' : '\n';
            latencies += fmt::format("{}{}", 1e6 * link_latency, end);
            bandwidths +=
                fmt::format("{:.0f}{}", 2 * simulator::node().rate_between(from, to, bus) / 1e6,
                            end);  // StarPU halves it
        }
    }
    std::string affinity = "# GPU\tNUMA0\n";
    for (int gpu = 0; gpu < gpus; ++gpu) affinity += fmt::format("{}\t0\n", gpu);
    std::filesystem::create_directories(files);
    replace_file(files / "inlay.config",
                 fmt::format("{}\n1\n{}\n0\n0\n0\n0\n0\n0\n", std::max(1, cpus), gpus));
    replace_file(files / "inlay.affinity", affinity);
    replace_file(files / "inlay.latency", latencies);
    replace_file(files / "inlay.bandwidth", bandwidths);
    replace_file(files / "inlay.platform.xml", "");
    replace_file(files / "inlay.platform.v4.xml", platform(cpus, gpus, bus));
}

int memory_of(sg_host_t host) {
    const std::string name = sg_host_get_name(host);
    return name == "RAM" ? 0 : 1 + std::stoi(name.substr(std::strlen("CUDA")));
}

std::function<int()> simulated_body;

}  // namespace

/// libstarpu's own main() starts SimGrid, and calls this in the simulation's first actor.
extern "C" int starpu_main(int /*count*/, char** /*arguments*/) {
    return simulated_body();
}

/// StarPU hands each copy to SimGrid here, and calls none of a buffer's own methods.
extern "C" void sg_host_sendto(sg_host_t from, sg_host_t to, double byte_amount) {
    simulator::note_copy(memory_of(from), memory_of(to), byte_amount);
    static const auto send =
        reinterpret_cast<decltype(&sg_host_sendto)>(dlsym(RTLD_NEXT, "sg_host_sendto"));
    send(from, to, byte_amount);
}

int simulator::inside_simulation(const std::function<int()>& body) {
    const int cpus = node().cpus;
    const int gpus = node().gpus;
    require(cpus <= STARPU_MAXCPUS && gpus <= STARPU_MAXCUDADEVS,
            "the simulator has room for {} cores and {} GPUs", STARPU_MAXCPUS, STARPU_MAXCUDADEVS);
    const double bus = ModelStore::open(node().gpu_model)->rates().bus;
    std::string name = std::filesystem::temp_directory_path() / "inlay-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) fail(Fault::io, "cannot make the directory {}", name);
    describe_node(name + "/bus", cpus, gpus, bus);
    setenv("STARPU_PERF_MODEL_DIR", name.c_str(), 1);
    setenv("STARPU_NWORKER_PER_CUDA", std::to_string(streams_per_gpu).c_str(), 1);
    for (const auto& [variable, value] : {std::pair{"STARPU_HOSTNAME", "inlay"},
                                          {"STARPU_SILENT", "1"},
                                          {"STARPU_CUDA_THREAD_PER_WORKER", "1"},
                                          {"STARPU_MINIMUM_CLEAN_BUFFERS", "0"},
                                          {"STARPU_TARGET_CLEAN_BUFFERS", "0"},
                                          {"STARPU_RAND_SEED", "1"}}) {
        setenv(variable, value, 1);
    }
    simulated_body = [&] {
        const int status = body();
        std::filesystem::remove_all(name);
        return status;
    };
    // A simulated worker that finds no room sleeps, where a real one would ask again.
    simgrid::s4u::Engine::on_deadlock_cb([&] {
        fmt::print(
            stderr,
            "inlay: error: the simulation stalled with every worker waiting, probably for GPU "
            "memory: give more --gpu-memory, a smaller --nb, or --sched inlay\n");
        std::filesystem::remove_all(name);
        std::_Exit(EXIT_FAILURE);
    });
    std::string program = "inlay-simulate";
    std::string quiet = "--log=root.thresh:error ker_engine.app:file:/dev/null ker_engine.add:no";
    std::array<char*, 3> words{program.data(), quiet.data(), nullptr};
    return reinterpret_cast<int (*)(int, char**)>(dlsym(RTLD_NEXT, "main"))(2, words.data());
}

StarpuInstance::StarpuInstance(const Resources& resources, const Topology& /*topology*/,
                               starpu_sched_policy* policy, double /*bus*/) {
    starpu_conf conf{};
    starpu_conf_init(&conf);
    starpu_conf_noworker(&conf);
    conf.precedence_over_environment_variables = 1;
    conf.ncpus = int(resources.cores.cpu_workers.size());
    conf.ncuda = int(resources.gpus.size());
    conf.sched_policy = policy;
    conf.sched_policy_name = nullptr;
    const int status = starpu_init(&conf);
    if (status != 0) fail(Fault::device, "StarPU could not start: {}", std::strerror(-status));
    starpu_profiling_status_set(STARPU_PROFILING_ENABLE);  // no body runs, to note its own start
}

void StarpuInstance::connect(const Communicator& /*ranks*/) {}

StarpuInstance::~StarpuInstance() {
    starpu_shutdown();
}

}  // namespace inlay
