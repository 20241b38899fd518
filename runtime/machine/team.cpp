#include "runtime/machine/team.hpp"

#include <algorithm>
#include <bit>

#include "runtime/base/clock.hpp"

namespace inlay {

Team::Team(Communicator channel, std::vector<int> ranks, std::size_t message_bytes)
    : channel_(std::move(channel)),
      ranks_(std::move(ranks)),
      place_(int(std::ranges::find(ranks_, channel_.rank()) - ranks_.begin())),
      message_(message_bytes),
      inbox_(message_bytes) {}

// Recursive doubling. Each rank beyond a power of two leaves its message with one of the others,
// and gets the result from it. A message's tag says whether its sender knows of a failure.
void Team::reduce(std::span<std::byte> mine, const Combine& combine) {
    const double start = now();
    const auto size = int(ranks_.size());
    const auto doubling = int(std::bit_floor(unsigned(size)));
    const auto send_receive = [&](std::optional<int> to, std::optional<int> from) {
        const auto rank_at = [&](std::optional<int> place) {
            return place ? std::optional(ranks_[*place]) : std::nullopt;
        };
        const int tag =
            channel_.send_receive(mine, rank_at(to), int(abandoned_), inbox_, rank_at(from));
        abandoned_ = abandoned_ || (from && tag != 0);
        return std::span(inbox_).first(mine.size());
    };
    const auto merge = [&](std::span<const std::byte> theirs) {
        if (!abandoned_ && !mine.empty()) combine(mine, theirs);
    };
    const int partner = place_ ^ doubling;
    if (place_ >= doubling) {
        std::ranges::copy(send_receive(partner, partner), mine.begin());
    } else {
        if (partner < size) merge(send_receive({}, partner));
        for (int bit = 1; bit < doubling; bit *= 2) merge(send_receive(place_ ^ bit, place_ ^ bit));
        if (partner < size) send_receive(partner, {});
    }
    seconds_exchanging_ += now() - start;
}

void Team::all_reduce(const Combine& combine) {
    reduce(message_, combine);
    if (abandoned_) throw Abandoned{};
}

// A failed rank's last reduction meets the others' next one, whichever that is.
bool Team::leave(bool succeeded) {
    if (abandoned_) return false;
    abandoned_ = !succeeded;
    reduce({}, {});
    return !abandoned_;
}

}  // namespace inlay
