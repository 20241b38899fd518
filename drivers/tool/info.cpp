#include "drivers/tool/info.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <mpi.h>

#include <array>
#include <cstring>

#include "drivers/acceptance/expectations.hpp"
#include "drivers/common/machine.hpp"
#include "drivers/common/machine_file.hpp"
#include "drivers/health/checkup.hpp"
#include "perfmodels/atomic_file.hpp"
#include "runtime/machine/host_memory.hpp"

namespace inlay::bench {

std::string describe_system(Engine& engine) {
    const driver::Machine machine = driver::survey(engine);
    const Topology& topology = engine.topology();
    std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> mpi{};
    int length = 0;
    MPI_Get_library_version(mpi.data(), &length);
    std::string text = driver::describe_hardware(engine, machine);
    text += fmt::format("MPI:       {}\nhwloc:     {}\nHost:      {}: {}, {} cores, {} free\n",
                        std::string_view(mpi.data(), std::strcspn(mpi.data(), ",\n")),
                        Topology::version(), machine.front().host, machine.front().processor,
                        topology.core_count(), format_bytes(machine.front().host_memory));
    for (int number = 0; const CpuSet& node : topology.numa_nodes())
        text += fmt::format("Node {}:    CPUs {}\n", number++, driver::list_cpus({node}));
    const gpu::Inventory found = gpu::inventory();
    if (found.devices.empty()) text += fmt::format("GPUs:      none ({})\n", found.problem);
    for (const gpu::Device& device : found.devices) {
        text += fmt::format("GPU {}:     {} at {}, UUID {}, near CPUs {}\n", device.id, device.name,
                            device.pci_address, device.uuid,
                            driver::list_cpus({topology.cpus_near(device.pci_address)}));
    }
    if (engine.gpu_count() > 0)
        text += fmt::format("           {} usable on each\n",
                            format_bytes(double(engine.least_gpu_memory())));
    for (std::size_t rank = 0; machine.size() > 1 && rank < machine.size(); ++rank) {
        text += fmt::format("Rank {}:    on {}: {}\n", rank, machine[rank].host,
                            machine[rank].summary());
    }
    return text + fmt::format("Models:    {}\nPolicies:  {}\n", model_directory(),
                              fmt::join(Engine::schedulers(), ", "));
}

void write_machine_file(const Engine& engine, const std::string& path) {
    const auto file_of = [store = ModelStore(model_directory())](const auto& model) {
        require(store.save(model),
                "there is no stored model of {}: run `inlay calibrate`, with a writable INLAY_HOME",
                model.identity());
        return std::filesystem::absolute(store.file_of(model)).string();
    };
    driver::MachineDescription machine{{engine.cpu_count(), file_of(engine.core_model())}, {}, {}};
    const Resources& resources = engine.resources();
    for (int gpu = 0; gpu < engine.gpu_count(); ++gpu) {
        machine.gpus.push_back({.model = file_of(engine.gpu_model(gpu)),
                                .memory = resources.gpus[gpu].memory,
                                .bus = resources.links.empty() ? 0 : resources.links[0][gpu + 1]});
    }
    if (!resources.links.empty()) machine.peer_bus = resources.links[1].back();
    machine.write(path);
}

void write_expectations(Engine& engine, const std::string& path) {
    constexpr double seconds = 3;
    const Communicator& ranks = engine.ranks();
    const driver::Machine machine = driver::survey(engine);
    ranks.agree([&] {
        if (ranks.rank() != 0) return;
        std::error_code absent;
        require(!std::filesystem::is_regular_file(path, absent),
                "--expect would overwrite {}: remove it, or give another name", path);
        require_writable({path});
        for (const std::string& problem : machine.front().gpu_problems)
            fail(Fault::device, "{} is no good node to measure: {}", machine.front().host, problem);
    });
    health::JobRecord check{driver::describe(engine, machine)};
    check.check = health::check_up(engine, machine, seconds);
    ranks.agree([&] {
        if (ranks.rank() == 0) replace_file(path, acceptance::format_expectations(check));
    });
}

}  // namespace inlay::bench
