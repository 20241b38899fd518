#include "runtime/machine/ipc_transport.hpp"

#include <mpi.h>

#include <condition_variable>
#include <list>
#include <map>
#include <mutex>
#include <numeric>
#include <set>
#include <thread>

#include "runtime/base/error.hpp"

namespace inlay {

class IpcTransport::Progress {
public:
    Progress(Communicator ranks, Outboxes outboxes)
        : ranks_(std::move(ranks)), outboxes_(std::move(outboxes)), free_slots_(slots) {
        std::iota(free_slots_.begin(), free_slots_.end(), 0);
        thread_ = std::thread([this] {
            while (take_posted()) make_round();
        });
    }
    Progress(const Progress&) = delete;
    Progress& operator=(const Progress&) = delete;
    ~Progress() {
        tell_thread([&] { stopping_ = true; });
        thread_.join();
    }

    void post(Transfer transfer, bool sends) {
        tell_thread([&] { posted_.emplace_back(std::move(transfer), sends); });
    }
    void await_idle() {
        std::unique_lock lock(mutex_);
        changed_.wait(lock, [&] { return idle_ && posted_.empty(); });
    }

private:
    enum class News { wanted, filled, emptied };
    struct Note {
        News news;
        int slot;
        std::int64_t tag;
    };
    struct Sent {
        Note note;
        MPI_Request request = MPI_REQUEST_NULL;
    };
    using Key = std::pair<int, std::int64_t>;  // the partner and the tag

    void tell_thread(const std::function<void()>& change) {
        const std::scoped_lock lock(mutex_);
        change();
        changed_.notify_all();
    }

    [[nodiscard]] bool busy() const {
        return !unwanted_.empty() || !leaving_.empty() || !arriving_.empty() || !sent_.empty() ||
               free_slots_.size() < slots;
    }

    /// It sleeps while there is nothing to do. False when the thread is to end.
    bool take_posted() {
        std::unique_lock lock(mutex_);
        if (!busy()) {
            failure_.reset();
            idle_ = true;
            changed_.notify_all();
            changed_.wait(lock, [&] { return !posted_.empty() || stopping_; });
            idle_ = false;
        }
        auto posted = std::exchange(posted_, {});
        lock.unlock();
        for (auto& [transfer, sends] : posted) {
            const Key key{transfer.partner, transfer.tag};
            if (!sends) {
                notes_.push_back({transfer.partner, {News::wanted, 0, transfer.tag}});
                arriving_.emplace(key, std::move(transfer));
            } else if (wanted_.erase(key) > 0) {
                let_leave(std::move(transfer));
            } else {
                unwanted_.emplace(key, std::move(transfer));
            }
        }
        return busy();
    }

    void make_round() {
        using namespace std::chrono_literals;
        send_notes();
        read_notes();
        fill_slots();
        if (notes_.empty()) return std::this_thread::sleep_for(20us);
        attempt(outboxes_.await_copies);
        send_notes();
        for (const Transfer& transfer : std::exchange(ended_, {})) transfer.done(failure_);
    }

    // NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it does not know MPI_Test
    void send_notes() {
        for (const auto& [partner, note] : std::exchange(notes_, {})) {
            Sent& sent = sent_.emplace_back(Sent{note});
            MPI_Isend(&sent.note, sizeof note, MPI_BYTE, partner, 0, channel_, &sent.request);
        }
        sent_.remove_if([](Sent& sent) {
            int done = 0;
            MPI_Test(&sent.request, &done, MPI_STATUS_IGNORE);
            return done != 0;
        });
    }
    // NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

    void read_notes() {
        MPI_Status status;
        for (int found = 0; MPI_Iprobe(MPI_ANY_SOURCE, 0, channel_, &found, &status), found != 0;) {
            Note note{};
            MPI_Recv(&note, sizeof note, MPI_BYTE, status.MPI_SOURCE, 0, channel_, &status);
            const Key key{status.MPI_SOURCE, note.tag};
            if (note.news == News::emptied) {
                free_slots_.push_back(note.slot);
            } else if (note.news == News::filled) {
                empty_slot(key, note.slot);
            } else if (auto ready = unwanted_.extract(key)) {
                let_leave(std::move(ready.mapped()));
            } else {
                wanted_.insert(key);
            }
        }
    }

    void let_leave(Transfer transfer) {
        const int priority = transfer.priority;
        leaving_.emplace(priority, std::move(transfer));
    }

    void fill_slots() {
        for (; !leaving_.empty() && !free_slots_.empty(); free_slots_.pop_back()) {
            Transfer& transfer = leaving_.begin()->second;
            const int slot = free_slots_.back();
            const std::span<std::byte> piece = take_piece(transfer);
            attempt([&] {
                outboxes_.start_copy(address_of(ranks_.rank(), slot), piece.data(), piece.size());
            });
            notes_.push_back({transfer.partner, {News::filled, slot, transfer.tag}});
            if (transfer.bytes.empty())
                ended_.push_back(std::move(leaving_.extract(leaving_.begin()).mapped()));
        }
    }

    // MPI keeps a rank's notes in order, and so its pieces.
    void empty_slot(Key key, int slot) {
        Transfer& transfer = arriving_.at(key);
        const std::span<std::byte> piece = take_piece(transfer);
        attempt([&] {
            outboxes_.start_copy(piece.data(), address_of(transfer.partner, slot), piece.size());
        });
        notes_.push_back({transfer.partner, {News::emptied, slot, transfer.tag}});
        if (transfer.bytes.empty()) ended_.push_back(std::move(arriving_.extract(key).mapped()));
    }

    std::span<std::byte> take_piece(Transfer& transfer) const {
        const std::size_t length = std::min(transfer.bytes.size(), outboxes_.slot_bytes);
        return std::exchange(transfer.bytes, transfer.bytes.subspan(length)).first(length);
    }

    [[nodiscard]] std::byte* address_of(int rank, int slot) const {
        return outboxes_.by_rank[rank].get() + slot * outboxes_.slot_bytes;
    }

    /// After a failure the notes still flow, so that no rank is left waiting.
    void attempt(const std::function<void()>& step) {
        try {
            step();
        } catch (...) {
            failure_ = current_error();
        }
    }

    Communicator ranks_;
    MPI_Comm channel_ = MPI_Comm_f2c(ranks_.mpi_handle());
    Outboxes outboxes_;

    std::mutex mutex_;
    std::condition_variable changed_;
    std::vector<std::pair<Transfer, bool>> posted_;
    bool stopping_ = false;
    bool idle_ = false;

    // The thread's own. A message to send is first in one of the next two, and then in the third.
    std::set<Key> wanted_;
    std::map<Key, Transfer> unwanted_;
    std::multimap<int, Transfer, std::greater<>> leaving_;  // by priority
    std::map<Key, Transfer> arriving_;
    std::vector<int> free_slots_;
    // These two wait for the round's copies.
    std::vector<std::pair<int, Note>> notes_;
    std::vector<Transfer> ended_;
    std::list<Sent> sent_;
    std::optional<Error> failure_;
    std::thread thread_;
};

IpcTransport::IpcTransport(Communicator ranks, Outboxes outboxes)
    : progress_(std::make_unique<Progress>(std::move(ranks), std::move(outboxes))) {}

IpcTransport::~IpcTransport() = default;

void IpcTransport::send(Transfer transfer) {
    progress_->post(std::move(transfer), true);
}

void IpcTransport::receive(Transfer transfer) {
    progress_->post(std::move(transfer), false);
}

void IpcTransport::await_idle() {
    progress_->await_idle();
}

}  // namespace inlay
