#pragma once

#include <functional>
#include <vector>

#include "runtime/machine/communicator.hpp"

namespace inlay {

/// The ranks that run one collective task together, as one of them sees them. All their bodies
/// make the same number of reductions. runtime/starpu/messages.hpp says why none waits for ever.
class Team {
public:
    /// Thrown by a reduction when another rank's body has failed. That rank reports the cause.
    struct Abandoned {};
    /// Merges another rank's message into this one's. Either order must give the same bytes.
    using Combine = std::function<void(std::span<std::byte> mine, std::span<const std::byte>)>;

    /// In bytes.
    struct Traffic {
        std::size_t longest_message;
        std::size_t for_a_column = 0;  ///< Of the task's first operand. The simulator goes by it.
    };

    /// `ranks` are among those of `channel`, which carries one team's messages at a time.
    Team(Communicator channel, std::vector<int> ranks, Traffic traffic);

    [[nodiscard]] const std::vector<int>& ranks() const { return ranks_; }
    /// This rank's position in `ranks()`.
    [[nodiscard]] int place() const { return place_; }

    [[nodiscard]] const Traffic& traffic() const { return traffic_; }

    /// The result replaces this rank's message.
    void all_reduce(std::span<std::byte> mine, const Combine& combine);
    /// A bit is then set if it was on any rank. It takes a reduction for each message's length.
    void join(std::span<std::byte> bytes);
    /// Whether all run on one kind of device with the same libraries, and so get the same bits from
    /// the same work. It takes a reduction.
    [[nodiscard]] bool rounds_alike();
    [[nodiscard]] double seconds_exchanging() const { return seconds_exchanging_; }

    /// For the runtime, before the body.
    void enter(const std::string& device) { device_ = std::hash<std::string>{}(device); }
    /// For the runtime, after the body or in its place. Returns whether every rank's succeeded.
    bool leave(bool succeeded);

private:
    void reduce(std::span<std::byte> mine, const Combine& combine);

    Communicator channel_;
    std::vector<int> ranks_;
    int place_;
    Traffic traffic_;
    std::vector<std::byte> inbox_;
    std::size_t device_ = 0;
    bool abandoned_ = false;
    double seconds_exchanging_ = 0;
};

}  // namespace inlay
