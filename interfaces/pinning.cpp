#include "interfaces/pinning.hpp"

#include <unistd.h>

#include <algorithm>

#include "runtime/gpu.hpp"
#include "runtime/scalar.hpp"

namespace inlay::detail {

std::vector<Footprint> pages_of(std::vector<Footprint> footprints) {
    const Index page = sysconf(_SC_PAGESIZE);
    std::erase_if(footprints, std::mem_fn(&Footprint::empty));
    std::sort(footprints.begin(), footprints.end(),
              [](const Footprint& a, const Footprint& b) { return a.begin < b.begin; });
    std::vector<Footprint> stretches;
    for (const Footprint& footprint : footprints) {
        const Index begin = footprint.begin / page * page;
        if (stretches.empty() || stretches.back().end() <= begin)
            stretches.push_back({.begin = begin, .lines = 1});
        Footprint& last = stretches.back();
        last.pitch = last.length =
            std::max(last.length, round_up(footprint.end(), page) - last.begin);
    }
    return stretches;
}

Pinning::Pinning(const std::vector<Footprint>& stretches) {
    for (const Footprint& stretch : stretches) {
        auto* data = reinterpret_cast<void*>(stretch.begin);  // NOLINT(performance-no-int-to-ptr)
        if (gpu::pin(data, stretch.length)) pinned_.push_back(data);
    }
}

Pinning::~Pinning() {
    for (void* data : pinned_) gpu::unpin(data);
}

}  // namespace inlay::detail
