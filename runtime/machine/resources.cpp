#include "runtime/machine/resources.hpp"

#include <algorithm>
#include <cstdlib>

#include "runtime/base/error.hpp"
#include "runtime/base/json_text.hpp"
#include "runtime/machine/cgroup.hpp"
#include "runtime/machine/host_blas.hpp"

namespace inlay {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Claim::Gpu, uuid, near)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Claim, cores, gpus, cpu_workers, gpu_count, most_cores)

namespace {

/// A GPU that is meant for the process, and that CUDA does not list, is broken or has no driver,
/// unless it was hidden.
std::optional<std::string> missing_gpus(const gpu::Inventory& found, const Topology& topology) {
    if (!found.devices.empty() && !found.problem.empty()) return found.problem;
    const int granted = gpus_granted(topology.nvidia_gpus());
    if (granted <= std::ssize(found.devices) || std::getenv("CUDA_VISIBLE_DEVICES") != nullptr) {
        return {};
    }
    return fmt::format("{} of the {} NVIDIA GPUs in this node cannot be used: {}",
                       granted - std::ssize(found.devices), granted,
                       found.problem.empty() ? "CUDA does not offer them" : found.problem);
}

/// The processes of a node are taken to share one quota.
int most_cores(const ResourceRequest& request, int processes) {
    constexpr int any = std::numeric_limits<int>::max();
    const int by_blas = request.follows_blas ? host_blas::threads().value_or(any) : any;
    const auto quota = cgroup_cpu_quota();
    const int most = std::min(by_blas, quota ? std::max(1, int(*quota / processes)) : any);
    return most == any ? automatic : most;
}

/// Unbound siblings that cannot be asked are taken to want as many cores each.
void leave_cores_to_siblings(Claim& claim, const Topology& topology, int siblings) {
    if (std::ssize(claim.cores) < topology.core_count()) return;
    const int share = std::max(1, topology.core_count() / siblings);
    claim.most_cores = claim.most_cores == automatic ? share : std::min(claim.most_cores, share);
}

/// A GPU's threads call BLAS too.
void fit_workers_to_blas(Resources& resources, bool owns_process) {
    auto& workers = resources.cores.cpu_workers;
    const int others = int(resources.cores.gpu_threads.size());
    const int wanted = int(workers.size());
    const int most = std::max(0, host_blas::admit_callers(wanted + others, owns_process) - others);
    if (most == wanted) return;
    resources.notices.push_back(fmt::format(
        "{} has buffers for {} of the {} CPU workers. To use all, {}", host_blas::description(),
        most, wanted, owns_process ? "start more ranks" : "set OPENBLAS_NUM_THREADS lower"));
    // Evenly, so that every NUMA node keeps its part.
    for (int worker = 0; worker < most; ++worker) workers[worker] = workers[worker * wanted / most];
    workers.resize(most);
}

void open_gpus(Resources& resources, const std::vector<GpuShare>& shares,
               const gpu::Inventory& found) {
    for (const GpuShare& share : shares) {
        const gpu::Device& device = found.devices[share.index];
        try {
            if (gpu::open(device) < share.sharers * gpu_memory_for_libraries) {
                fail(Fault::device, "its memory is full");
            }
            resources.gpus.push_back({device, 0, share.sharers});
        } catch (const Error& error) {
            resources.gpu_problems.push_back(fmt::format("GPU {} ({}) cannot be used: {}",
                                                         device.id, device.name, error.what()));
        }
    }
}

void check_request(const ResourceRequest& request, const Resources& resources,
                   const gpu::Inventory& found) {
    const std::string& cause =
        resources.gpu_problems.empty() ? found.problem : resources.gpu_problems.front();
    if (request.gpus > std::ssize(resources.gpus)) {
        fail(Fault::device, "{} GPU{} asked for, but {} can be used on {}{}{}", request.gpus,
             request.gpus == 1 ? " was" : "s were", resources.gpus.size(), resources.node,
             cause.empty() ? "" : ": ", cause);
    }
    require(request.cpus != 0 || !resources.gpus.empty(),
            "there is nothing to compute on: 0 CPU workers and no GPU");
}

void measure_if_new(DeviceModel& model, const gpu::Device& device, const ModelStore& store,
                    const Notify& notify) {
    if (model.rates_measured()) return;
    // Programs that start together would each measure a share of the card, and store that for good.
    const auto alone = store.take_turn();
    store.load(model, notify);
    if (model.rates_measured()) return;
    try {
        model.adopt_measured(gpu::measure(device, model.rates()));
        store.save(model);
    } catch (const Error& error) {
        notify(fmt::format("warning: the GPU's rates are estimated: {}", error.what()));
    }
}

/// One rank at a time, as they may share a card. Each finds what those before it have stored.
void measure_new_gpus(const Resources& resources, const ModelStore& store,
                      std::span<const std::unique_ptr<DeviceModel>> models, const Notify& notify) {
    const Communicator& node = resources.node_ranks;
    if (node.max(std::ranges::all_of(models, &DeviceModel::rates_measured) ? 0 : 1) == 0) return;
    for (int turn = 0; turn < node.size(); ++turn) {
        node.barrier();
        for (std::size_t gpu = 0; turn == node.rank() && gpu < models.size(); ++gpu)
            measure_if_new(*models[gpu], resources.gpus[gpu].device, store, notify);
    }
    node.barrier();
}

}  // namespace

Resources claim_resources(const ResourceRequest& request, WorkerLimits limits,
                          const Topology& topology, const Communicator& ranks) {
    ranks.agree([&] {
        require(request.cpus >= automatic && request.cpus <= limits.cpus,
                "cannot have {} CPU workers: this StarPU allows 0 to {}", request.cpus,
                limits.cpus);
        require(request.gpus >= automatic, "cannot have {} GPUs", request.gpus);
    });
    const Communicator node = ranks.same_node();
    Resources resources;
    resources.node = node_name();
    resources.processor = topology.processor_name();
    resources.ranks_on_node = node.size();
    resources.node_ranks = node;

    const gpu::Inventory found = request.gpus == 0 ? gpu::Inventory{} : gpu::inventory(limits.gpus);
    if (const auto problem = missing_gpus(found, topology); problem && request.gpus != 0) {
        resources.gpu_problems.push_back(*problem);
    }
    const Siblings siblings = request.owns_process ? Siblings{} : launched_siblings();
    const bool asks_all_siblings = node.size() >= siblings.count;
    Claim claim{topology.cores_in(request.owns_process ? topology.binding_before_launcher_default()
                                                       : topology.binding_before_open_mp()),
                {},
                request.cpus,
                request.gpus,
                most_cores(request, std::max(node.size(), siblings.count))};
    if (!asks_all_siblings) leave_cores_to_siblings(claim, topology, siblings.count);
    const auto claim_gpu = [&](const gpu::Device& device) {
        claim.gpus.push_back({device.uuid, topology.cpus_near(device.pci_address)});
    };
    for (const gpu::Device& device : found.devices) claim_gpu(device);
    const std::vector<Claim> claims = all_gather_records(node, claim);
    open_gpus(resources,
              asks_all_siblings ? divide_gpus(claims, node.rank())
                                : divide_gpus(claim, siblings, int(topology.nvidia_gpus().size())),
              found);
    ranks.agree([&] { check_request(request, resources, found); });

    // Every rank has its context by now, so what is still free can be divided.
    claim.gpus.clear();
    const std::size_t set_aside =
        gpu_memory_for_libraries + (node.size() > 1 ? gpu_memory_for_messages : 0);
    for (Resources::Gpu& used : resources.gpus) {
        const std::size_t share = gpu::open(used.device) / used.sharers;
        used.memory =
            std::min(share - std::min(share, set_aside), request.gpu_memory.value_or(share));
        claim_gpu(used.device);
    }
    ranks.agree([&] {
        std::vector<gpu::Device> devices(resources.gpus.size());
        std::ranges::transform(resources.gpus, devices.begin(), &Resources::Gpu::device);
        if (devices.size() > 1) resources.links = gpu::measure_links(devices);
    });
    resources.cores = divide_cores(all_gather_records(node, claim), node.rank());
    auto& workers = resources.cores.cpu_workers;
    workers.resize(std::min<std::size_t>(workers.size(), limits.cpus));
    fit_workers_to_blas(resources, request.owns_process);
    return resources;
}

std::vector<std::unique_ptr<DeviceModel>> load_models(const Resources& resources,
                                                      const ModelStore& store,
                                                      const Notify& notify) {
    std::vector<std::unique_ptr<DeviceModel>> models;
    models.push_back(std::make_unique<DeviceModel>(
        fmt::format("{}, {}", resources.processor, host_blas::description()),
        host_blas::measure_core()));
    const bool alike = std::ranges::all_of(resources.gpus, [&](const Resources::Gpu& used) {
        return used.device.name == resources.gpus.front().device.name;
    });
    for (const Resources::Gpu& used : resources.gpus) {
        models.push_back(std::make_unique<DeviceModel>(
            fmt::format("{}, {}", used.device.name, gpu::library_versions()), used.device.rates));
        if (alike) break;
    }
    for (const auto& model : models) store.load(*model, notify);
    measure_new_gpus(resources, store, std::span(models).subspan(1), notify);
    return models;
}

}  // namespace inlay
