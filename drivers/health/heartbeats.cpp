#include "drivers/health/heartbeats.hpp"

#include <mpi.h>

#include <chrono>
#include <cstring>
#include <utility>

namespace inlay::health {
namespace {

constexpr std::chrono::milliseconds polling_period{50};
constexpr int beat_tag = 0;
constexpr int last_words_tag = 1;

bool is_done(MPI_Request& request) {
    int done = 0;
    MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    return done != 0;
}

struct Outbox {
    int rank = 0;
    Beat beat{};
    MPI_Request request = MPI_REQUEST_NULL;
};

}  // namespace

Heartbeats::Heartbeats(const Communicator& ranks, std::vector<int> partners,
                       const gpu::Device* gpu) {
    if (ranks.size() == 1) return;
    channel_ = Communicator::duplicate(ranks.mpi_handle());
    for (const int partner : partners) heard_[partner] = {};
    thread_ = std::jthread([this, gpu](const std::stop_token& stop) {
        // Any call to MPI may carry on the other threads' transfers.
        if (gpu != nullptr) gpu::make_current(*gpu);
        exchange(stop);
    });
}

void Heartbeats::send(Beat beat) {
    const std::scoped_lock lock(mutex_);
    beat_to_send_ = beat;
}

std::map<int, Beat> Heartbeats::heard() const {
    const std::scoped_lock lock(mutex_);
    return heard_;
}

void Heartbeats::send_last_words(const std::string& words) {
    {
        const std::scoped_lock lock(mutex_);
        words_to_send_ = words;
    }
    catch_up();
}

std::optional<std::string> Heartbeats::last_words_heard() const {
    const std::scoped_lock lock(mutex_);
    return words_heard_;
}

void Heartbeats::catch_up() {
    std::this_thread::sleep_for(4 * polling_period);
}

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it does not know MPI_Test
// The sends are synchronous, so once every rank has entered the barrier none is left unreceived.
void Heartbeats::exchange(const std::stop_token& stop) {
    MPI_Comm ranks = MPI_Comm_f2c(channel_.mpi_handle());
    std::vector<Outbox> outboxes;
    for (const auto& [partner, beat] : heard()) outboxes.push_back({partner});
    std::string last_words;
    std::optional<MPI_Request> barrier;
    while (!barrier || !is_done(*barrier)) {
        const bool stopping = stop.stop_requested();
        std::unique_lock lock(mutex_);
        const std::optional<Beat> beat = std::exchange(beat_to_send_, {});
        const std::optional<std::string> words = std::exchange(words_to_send_, {});
        lock.unlock();

        bool all_received = true;
        if (words) last_words = *words;
        for (Outbox& outbox : outboxes) {
            if (MPI_Request request = MPI_REQUEST_NULL; words) {
                MPI_Isend(last_words.data(), int(last_words.size()), MPI_BYTE, outbox.rank,
                          last_words_tag, ranks, &request);
                MPI_Request_free(&request);
            }
            if (!is_done(outbox.request)) {
                all_received = false;
            } else if (beat && !stopping) {
                outbox.beat = *beat;
                MPI_Issend(&outbox.beat, sizeof(Beat), MPI_BYTE, outbox.rank, beat_tag, ranks,
                           &outbox.request);
            }
        }
        receive_all();
        if (stopping && all_received && !barrier) MPI_Ibarrier(ranks, &barrier.emplace());
        std::this_thread::sleep_for(stopping ? polling_period / 25 : polling_period);
    }
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

void Heartbeats::receive_all() {
    // A probe that finds nothing may be what makes MPI read the wire, so it gets a second try.
    for (int misses = 0; misses < 2;) {
        int found = 0;
        MPI_Message message = MPI_MESSAGE_NULL;
        MPI_Status status;
        MPI_Improbe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_Comm_f2c(channel_.mpi_handle()), &found,
                    &message, &status);
        misses = found == 0 ? misses + 1 : 0;
        if (found == 0) continue;
        int length = 0;
        MPI_Get_count(&status, MPI_BYTE, &length);
        std::string bytes(length, '\0');
        MPI_Mrecv(bytes.data(), length, MPI_BYTE, &message, MPI_STATUS_IGNORE);
        const std::scoped_lock lock(mutex_);
        if (status.MPI_TAG == last_words_tag) {
            words_heard_ = bytes;
        } else {
            std::memcpy(&heard_[status.MPI_SOURCE], bytes.data(), sizeof(Beat));
        }
    }
}

}  // namespace inlay::health
