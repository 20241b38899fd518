#pragma once

// A GPU's memory as other processes, and other GPUs, reach it.

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "runtime/base/clock.hpp"
#include "runtime/gpu/gpu.hpp"

namespace inlay::gpu {

struct Exported {
    std::shared_ptr<std::byte> memory;
    std::string handle;  ///< What another process of the host needs to map it.
};
Exported export_memory(const Device& device, std::size_t bytes);
/// Throws if this device cannot reach the other process's.
std::shared_ptr<std::byte> import_memory(const Device& device, const std::string& handle);

/// A stream for copies between any two memories, which overtake the device's other work.
struct Copier {
    std::function<void(std::byte* to, const std::byte* from, std::size_t bytes)> start;
    std::function<void()> await;

    /// Bytes a second, in the best of three copies.
    [[nodiscard]] double rate(std::byte* to, const std::byte* from, std::size_t bytes) const {
        const auto seconds = [&] {
            const double begun = now();
            start(to, from, bytes);
            await();
            return now() - begun;
        };
        return double(bytes) / std::min({seconds(), seconds(), seconds()});
    }
};
/// Its functions make the device current on the thread that calls them.
Copier make_copier(const Device& device);

/// Behind an IOMMU or a PCIe switch that is set up wrongly, a copy between GPUs can report success
/// and lose its data. So a pattern of this length is sent over each link before it is used.
constexpr std::size_t pattern_bytes = 1 << 20;
void write_pattern(const Device& device, std::byte* memory, int seed);
/// Whether this device gets that pattern when it copies from another's memory to its own.
bool pattern_arrives(const Device& device, const std::byte* from, int seed);

/// Bytes a second between each two memories: the host's is first, and then come the devices'. It
/// is 0 for two devices if a copy between them loses data, in either direction.
using LinkRates = std::vector<std::vector<double>>;
/// It takes a few milliseconds for each link. Which devices are peers is left as it was.
LinkRates measure_links(const std::vector<Device>& devices);

}  // namespace inlay::gpu
