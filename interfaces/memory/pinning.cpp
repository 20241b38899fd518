#include "interfaces/memory/pinning.hpp"

#include <unistd.h>

#include <algorithm>

#include "runtime/base/scalar.hpp"
#include "runtime/gpu/gpu.hpp"

namespace inlay::detail {

std::vector<AddressRange> pages_of(std::vector<AddressRange> ranges) {
    const Index page = sysconf(_SC_PAGESIZE);
    std::erase_if(ranges, std::mem_fn(&AddressRange::empty));
    std::sort(ranges.begin(), ranges.end(),
              [](const AddressRange& a, const AddressRange& b) { return a.begin < b.begin; });
    std::vector<AddressRange> stretches;
    for (const AddressRange& addresses : ranges) {
        const Index begin = addresses.begin / page * page;
        if (stretches.empty() || stretches.back().end() <= begin)
            stretches.push_back({.begin = begin, .lines = 1});
        AddressRange& last = stretches.back();
        last.pitch = last.length =
            std::max(last.length, round_up(addresses.end(), page) - last.begin);
    }
    return stretches;
}

Pinning::Pinning(const std::vector<AddressRange>& stretches) {
    for (const AddressRange& stretch : stretches) {
        auto* data = reinterpret_cast<void*>(stretch.begin);  // NOLINT(performance-no-int-to-ptr)
        if (gpu::pin(data, stretch.length)) pinned_.push_back(data);
    }
}

Pinning::~Pinning() {
    for (void* data : pinned_) gpu::unpin(data);
}

}  // namespace inlay::detail
