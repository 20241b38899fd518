#pragma once

#include <cstdint>

#include "codelets/base/codelet.hpp"

namespace inlay::codelets {

/// One entry's part of a checksum. Parts are added, so their order does not matter.
INLAY_HOST_DEVICE inline std::uint64_t checksum_part(std::uint64_t bits, Index place) {
    constexpr std::uint64_t odd_factor = 0x9e3779b97f4a7c15;
    bits += std::uint64_t(place + 1) * odd_factor;
    bits = (bits ^ (bits >> 32)) * odd_factor;
    return bits ^ (bits >> 32);
}

/// Writes one number that changes with any bit of a tile. Both bodies give the same.
struct Checksum {
    static constexpr const char* name = "checksum";

    [[nodiscard]] Cost cost(Shape tile, Shape /*sum*/) const {
        return cost_of<double>(0, tile.entries());
    }
    void cpu(Block<const double> tile, Block<std::uint64_t> sum) const;
    void cuda(gpu::Stream& stream, Block<const double> tile, Block<std::uint64_t> sum) const;
};

template <class T>
void calibrate_checksum(const Workbench<T>& on, const auto& time) {
    if constexpr (std::is_same_v<T, double>) time(Checksum{}, read(on.tile), write(on.checksum));
}

}  // namespace inlay::codelets
