#include "runtime/machine/topology.hpp"

#include <fmt/format.h>
#include <hwloc.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "runtime/base/error.hpp"
#include "runtime/machine/launcher.hpp"

namespace inlay {
namespace {

using Bitmap = std::unique_ptr<hwloc_bitmap_s, decltype(&hwloc_bitmap_free)>;

Bitmap to_bitmap(const CpuSet& cpus) {
    Bitmap bitmap(hwloc_bitmap_alloc(), hwloc_bitmap_free);
    for (const int cpu : cpus) hwloc_bitmap_set(bitmap.get(), cpu);
    return bitmap;
}

CpuSet to_cpus(hwloc_const_bitmap_t bitmap) {
    CpuSet cpus;
    for (int cpu = hwloc_bitmap_first(bitmap); cpu >= 0; cpu = hwloc_bitmap_next(bitmap, cpu)) {
        cpus.push_back(cpu);
    }
    return cpus;
}

}  // namespace

Topology::Topology() {
    hwloc_topology_t topology = nullptr;
    if (hwloc_topology_init(&topology) != 0) fail(Fault::io, "hwloc could not start");
    topology_.reset(topology, hwloc_topology_destroy);
    hwloc_topology_set_type_filter(topology, HWLOC_OBJ_PCI_DEVICE,
                                   HWLOC_TYPE_FILTER_KEEP_IMPORTANT);
    if (hwloc_topology_load(topology) != 0) fail(Fault::io, "hwloc could not read this host");
}

std::string Topology::version() {
    return HWLOC_VERSION;
}

std::string Topology::processor_name() const {
    hwloc_obj_t object = hwloc_get_obj_by_type(topology_.get(), HWLOC_OBJ_PU, 0);
    for (; object != nullptr; object = object->parent) {
        if (const char* name = hwloc_obj_get_info_by_name(object, "CPUModel")) return name;
    }
    return "unknown processor";
}

int Topology::core_count() const {
    return int(cores_in(to_cpus(hwloc_topology_get_topology_cpuset(topology_.get()))).size());
}

std::vector<CpuSet> Topology::numa_nodes() const {
    std::vector<CpuSet> nodes;
    hwloc_obj_t node = nullptr;
    while ((node = hwloc_get_next_obj_by_type(topology_.get(), HWLOC_OBJ_NUMANODE, node)) !=
           nullptr) {
        nodes.push_back(to_cpus(node->cpuset));
    }
    return nodes;
}

std::vector<CpuSet> Topology::cores_in(const CpuSet& cpus) const {
    const Bitmap allowed = to_bitmap(cpus);
    const Bitmap part = to_bitmap({});
    const int depth = hwloc_get_type_or_below_depth(topology_.get(), HWLOC_OBJ_CORE);
    std::vector<CpuSet> cores;
    hwloc_obj_t core = nullptr;
    while ((core = hwloc_get_next_obj_by_depth(topology_.get(), depth, core)) != nullptr) {
        hwloc_bitmap_and(part.get(), core->cpuset, allowed.get());
        if (hwloc_bitmap_iszero(part.get()) == 0) cores.push_back(to_cpus(part.get()));
    }
    return cores;
}

CpuSet Topology::cpus_near(const std::string& pci_address) const {
    hwloc_obj_t device = hwloc_get_pcidev_by_busidstring(topology_.get(), pci_address.c_str());
    return to_cpus(device != nullptr
                       ? hwloc_get_non_io_ancestor_obj(topology_.get(), device)->cpuset
                       : hwloc_topology_get_topology_cpuset(topology_.get()));
}

std::vector<std::string> Topology::nvidia_gpus() const {
    constexpr int nvidia = 0x10de;
    constexpr int display_class = 0x03;
    std::vector<std::string> addresses;
    hwloc_obj_t device = nullptr;
    while ((device = hwloc_get_next_pcidev(topology_.get(), device)) != nullptr) {
        const auto& pci = device->attr->pcidev;
        if (pci.vendor_id != nvidia || pci.class_id >> 8 != display_class) continue;
        addresses.push_back(
            fmt::format("{:04x}:{:02x}:{:02x}.{:x}", pci.domain, pci.bus, pci.dev, pci.func));
    }
    return addresses;
}

CpuSet Topology::thread_binding() const {
    const Bitmap bitmap = to_bitmap({});
    if (hwloc_get_cpubind(topology_.get(), bitmap.get(), HWLOC_CPUBIND_THREAD) != 0) {
        return to_cpus(hwloc_topology_get_topology_cpuset(topology_.get()));
    }
    return to_cpus(bitmap.get());
}

CpuSet Topology::binding_before_open_mp() const {
    const CpuSet binding = thread_binding();
    CpuSet all = binding;
    for (const std::vector<CpuSet>& places : open_mp_places()) {
        if (std::ranges::find(places, binding) == places.end()) continue;
        for (const CpuSet& place : places) all.insert(all.end(), place.begin(), place.end());
    }
    return to_cpus(to_bitmap(all).get());
}

CpuSet Topology::binding_before_launcher_default() const {
    CpuSet chosen = binding_before_open_mp();
    const Bitmap bitmap = to_bitmap({});
    if (bound_by_launcher_default(int(cores_in(chosen).size())) &&
        hwloc_get_proc_cpubind(topology_.get(), getppid(), bitmap.get(), 0) == 0) {
        return to_cpus(bitmap.get());
    }
    return chosen;
}

void Topology::bind_thread(const CpuSet& cpus) const {
    // A node that forbids binding still computes correctly.
    hwloc_set_cpubind(topology_.get(), to_bitmap(cpus).get(), HWLOC_CPUBIND_THREAD);
}

std::string node_name() {
    utsname names{};
    uname(&names);
    return names.nodename;
}

}  // namespace inlay
