#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <thread>

#include "runtime/gpu/gpu.hpp"
#include "runtime/machine/communicator.hpp"

namespace inlay::health {

/// What a rank tells others of itself.
struct Beat {
    Index number = 0;      ///< It grows with each that the rank sends.
    Index moves = 0;       ///< Its own: it changes whenever the rank gets something done.
    Index all_moves = 0;   ///< Of all the ranks that it hears, and its own.
    bool busy = false;     ///< It has a task that needs nothing more to run.
    bool leaving = false;  ///< It was told to stop, so its silence from now on is no fault.
};

/// A thread that exchanges short messages with some ranks, beside all else that goes on. It never
/// waits for one, and keeps at most one on its way to each.
class Heartbeats {
public:
    /// Each of `partners` must name this rank as one too. `gpu` is the rank's first, or null.
    /// Collective, as is the destructor.
    Heartbeats(const Communicator& ranks, std::vector<int> partners, const gpu::Device* gpu);
    Heartbeats(const Heartbeats&) = delete;
    Heartbeats& operator=(const Heartbeats&) = delete;
    ~Heartbeats() = default;

    void send(Beat beat);
    /// The latest from each partner.
    [[nodiscard]] std::map<int, Beat> heard() const;

    /// Tells the partners why the job ends. It returns once that has had the time to leave.
    void send_last_words(const std::string& words);
    [[nodiscard]] std::optional<std::string> last_words_heard() const;

    /// Waits long enough for the thread to have read all that has arrived.
    static void catch_up();

private:
    void exchange(const std::stop_token& stop);
    void receive_all();

    Communicator channel_;
    mutable std::mutex mutex_;
    std::map<int, Beat> heard_;
    std::optional<std::string> words_heard_;
    std::optional<Beat> beat_to_send_;
    std::optional<std::string> words_to_send_;
    std::jthread thread_;
};

}  // namespace inlay::health
