#include "interfaces/memory/written_part.hpp"

namespace inlay::detail {

void WrittenPart::note_write(Layout layout, const Tiling& tiling) {
    const Triangle at_ends = layout == Layout::row_major ? Triangle::upper : Triangle::lower;
    if (tiling.written != at_ends) flags_->starts = true;
    if (tiling.written != opposite(at_ends)) flags_->ends = true;
    if (tiling.diagonal == Diagonal::non_unit) flags_->diagonal = true;
}

bool WrittenPart::is_all() const {
    return flags_->starts && flags_->ends;
}

std::function<Range(Index)> WrittenPart::of_tile(const IndexSet& lines,
                                                 const IndexSet& along) const {
    return [written = *this, lines, along](Index line) {
        if (written.is_all()) return Range{0, along.size()};
        const Index diagonal = lines.at({line, line + 1}).hull().begin;
        const Index with_it = written.flags_->diagonal ? 1 : 0;
        return written.flags_->ends ? Range{along.count_below(diagonal + 1 - with_it), along.size()}
                                    : Range{0, along.count_below(diagonal + with_it)};
    };
}

// Lines whose edge follows the diagonal are a rectangle and a parallelogram, which may overlap.
std::vector<Patch> patches_of(const std::function<Range(Index)>& part_of, Index lines) {
    std::vector<Patch> patches;
    for (Index first = 0, count = 0; first < lines; first += count) {
        const Range top = part_of(first);
        const auto follow = [&](Index begin_step, Index end_step, Index most) {
            count = 1;
            while (count < most && first + count < lines &&
                   part_of(first + count) ==
                       Range{top.begin + count * begin_step, top.end + count * end_step})
                ++count;
            return count > 1;
        };
        const auto add = [&](Range rows, bool slanted) {
            if (!rows.empty()) patches.push_back({rows, {first, first + count}, slanted});
        };
        if (follow(1, 0, (top.size() + 1) / 2)) {
            add({top.begin, top.begin + count}, true);
            add({top.begin + count, top.end}, false);
        } else if (follow(0, 1, top.size())) {
            add({top.end - count, top.end}, true);
            add(top, false);
        } else {
            follow(0, 0, lines);
            add(top, false);
        }
    }
    return patches;
}

}  // namespace inlay::detail
