#pragma once

#include <vector>

#include "interfaces/memory/address_range.hpp"

namespace inlay::detail {

/// The stretches of whole pages that hold the ranges, joined where they meet. CUDA refuses a
/// copy that is only partly pinned, so nothing else may use one while it is.
std::vector<AddressRange> pages_of(std::vector<AddressRange> ranges);

/// Page-locks stretches of the caller's memory for its own life, as far as the system allows.
class Pinning {
public:
    explicit Pinning(const std::vector<AddressRange>& stretches);
    Pinning(const Pinning&) = delete;
    Pinning& operator=(const Pinning&) = delete;
    ~Pinning();

private:
    std::vector<void*> pinned_;
};

}  // namespace inlay::detail
