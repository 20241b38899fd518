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

bool AddressRange::contains(const AddressRange& other) const {
    if (other.begin < begin || other.end() > end()) return false;
    if (lines == 1 || pitch == length) return true;
    const Index differing_lines = other.pitch % pitch == 0 ? 1 : other.lines;
    for (Index line = 0; line < differing_lines; ++line) {
        if ((other.begin + line * other.pitch - begin) % pitch + other.length > length)
            return false;
    }
    return true;
}

}  // namespace inlay::detail
