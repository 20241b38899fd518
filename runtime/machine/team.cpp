#include "runtime/machine/team.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "runtime/base/clock.hpp"

namespace inlay {
namespace {

/// By words, which not every compiler would see for itself.
void join_bits(std::span<std::byte> mine, std::span<const std::byte> theirs) {
    std::size_t done = 0;
    for (std::array<std::uint64_t, 2> words{}; done + sizeof words[0] <= mine.size();
         done += sizeof words[0]) {
        std::memcpy(words.data(), &mine[done], sizeof words[0]);
        std::memcpy(&words[1], &theirs[done], sizeof words[1]);
        words[0] |= words[1];
        std::memcpy(&mine[done], words.data(), sizeof words[0]);
    }
    for (; done < mine.size(); ++done) mine[done] |= theirs[done];
}

}  // namespace

Team::Team(Communicator channel, std::vector<int> ranks, Traffic traffic)
    : channel_(std::move(channel)),
      ranks_(std::move(ranks)),
      place_(int(std::ranges::find(ranks_, channel_.rank()) - ranks_.begin())),
      traffic_(traffic),
      inbox_(std::max(traffic.longest_message, 2 * sizeof device_)) {}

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

void Team::all_reduce(std::span<std::byte> mine, const Combine& combine) {
    reduce(mine, combine);
    if (abandoned_) throw Abandoned{};
}

void Team::join(std::span<std::byte> bytes) {
    for (std::size_t done = 0; done < bytes.size(); done += inbox_.size())
        all_reduce(bytes.subspan(done, std::min(inbox_.size(), bytes.size() - done)), join_bits);
}

// They differ if some bit is set on one rank and clear on another.
bool Team::rounds_alike() {
    std::array set_and_clear{device_, ~device_};
    join(std::as_writable_bytes(std::span(set_and_clear)));
    return (set_and_clear[0] & set_and_clear[1]) == 0;
}

// A failed rank's last reduction meets the others' next one, whichever that is.
bool Team::leave(bool succeeded) {
    if (abandoned_) return false;
    abandoned_ = !succeeded;
    reduce({}, {});
    return !abandoned_;
}

}  // namespace inlay
