#include "interfaces/memory/address_range.hpp"

#include <algorithm>

namespace inlay::detail {

bool AddressRange::overlaps(const AddressRange& other) const {
    if (empty() || other.empty() || end() <= other.begin || other.end() <= begin) return false;
    const auto first_line_ending_after = [](const AddressRange& in, Index address) {
        const Index past_first = address - in.begin - in.length;
        return past_first < 0 ? 0 : past_first / in.pitch + 1;
    };
    // With equal pitches, every line lies among the other's as the one before it did.
    const Index first = first_line_ending_after(*this, other.begin);
    const Index last = pitch == other.pitch ? std::min(lines, first + 2) : lines;
    for (Index line = first; line < last; ++line) {
        const Index start = begin + line * pitch;
        const Index next = first_line_ending_after(other, start);
        if (next >= other.lines) return false;
        if (other.begin + next * other.pitch < start + length) return true;
    }
    return false;
}

}  // namespace inlay::detail
