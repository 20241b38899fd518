#pragma once

#include <memory>
#include <string>
#include <vector>

struct hwloc_topology;

namespace inlay {

/// Hardware threads, by the operating system's numbers.
using CpuSet = std::vector<int>;

/// This node, as hwloc sees it from inside the process's cgroup.
class Topology {
public:
    Topology();
    static std::string version();

    [[nodiscard]] std::string processor_name() const;
    [[nodiscard]] int core_count() const;
    [[nodiscard]] std::vector<CpuSet> numa_nodes() const;
    /// The part of each core that lies in `cpus`, neighbours together.
    [[nodiscard]] std::vector<CpuSet> cores_in(const CpuSet& cpus) const;
    /// All of the node where the device's place is unknown.
    [[nodiscard]] CpuSet cpus_near(const std::string& pci_address) const;
    /// Their addresses on the PCI bus, so with or without a driver.
    [[nodiscard]] std::vector<std::string> nvidia_gpus() const;

    [[nodiscard]] CpuSet thread_binding() const;
    /// All of OpenMP's places, if it has bound the thread to one. Otherwise the thread's binding.
    [[nodiscard]] CpuSet binding_before_open_mp() const;
    /// What the launcher itself may use, if Open MPI bound this rank only by its own default.
    /// Otherwise the binding before OpenMP's, which someone chose.
    [[nodiscard]] CpuSet binding_before_launcher_default() const;
    void bind_thread(const CpuSet& cpus) const;

private:
    std::shared_ptr<hwloc_topology> topology_;
};

std::string node_name();

}  // namespace inlay
