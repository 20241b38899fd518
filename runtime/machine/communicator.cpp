#include "runtime/machine/communicator.hpp"

#include <mpi.h>

#include <array>
#include <chrono>
#include <numeric>
#include <thread>

#include "runtime/base/error.hpp"
#include "runtime/base/scalar.hpp"

namespace inlay {
namespace {

bool mpi_has_ended() {
    int finalized = 0;
    MPI_Finalized(&finalized);
    return finalized != 0;
}

/// MPICH makes a handle of any number, and reports a bad one to the handlers of these two.
bool is_communicator(MPI_Comm handle) {
    if (handle == MPI_COMM_NULL || handle == MPI_Comm{}) return false;
    std::array<std::pair<MPI_Comm, MPI_Errhandler>, 2> applications_own{
        {{MPI_COMM_WORLD, {}}, {MPI_COMM_SELF, {}}}};
    for (auto& [ranks, handler] : applications_own) {
        MPI_Comm_get_errhandler(ranks, &handler);
        MPI_Comm_set_errhandler(ranks, MPI_ERRORS_RETURN);
    }
    int size = 0;
    const bool valid = MPI_Comm_size(handle, &size) == MPI_SUCCESS;
    for (auto& [ranks, handler] : applications_own) {
        MPI_Comm_set_errhandler(ranks, handler);
        MPI_Errhandler_free(&handler);
    }
    return valid;
}

/// MPI_Wait would spin on a worker's core.
MPI_Status await(MPI_Request& request) {
    using namespace std::chrono_literals;
    const auto begun = std::chrono::steady_clock::now();
    MPI_Status status;
    for (int done = 0; MPI_Test(&request, &done, &status), done == 0;) {
        const auto waited = std::chrono::steady_clock::now() - begun;
        if (waited < 200us) {
            std::this_thread::yield();
        } else {
            std::this_thread::sleep_for(waited < 100ms ? 50us : 1000us);
        }
    }
    return status;
}

/// Starts a collective and waits for it.
template <class Start>
void complete(Start start) {
    require(!mpi_has_ended(), "MPI has been finalized");
    MPI_Request request = MPI_REQUEST_NULL;
    start(&request);
    await(request);
}

template <class T>
void all_reduce(const Communicator& ranks, std::span<T> values, MPI_Datatype type, MPI_Op op) {
    if (!ranks.has_partners() || values.empty()) return;
    complete([&](MPI_Request* request) {
        MPI_Iallreduce(MPI_IN_PLACE, values.data(), narrow(values.size()), type, op,
                       MPI_Comm_f2c(ranks.mpi_handle()), request);
    });
}

}  // namespace

std::string_view mpi_family() {
#ifdef OPEN_MPI
    return "Open MPI";
#else
    return MPI_VERSION > 0 ? "MPICH" : "";
#endif
}

void require_mpi(const std::string& what) {
    require(
        !mpi_family().empty(),
        "{}, but this Inlay was built without MPI. For one with MPI, install Open MPI or MPICH, "
        "and build Inlay from its source: `./run`, or `pip install .`",
        what);
}

Communicator Communicator::adopt(int mpi_handle) {
    Communicator owner;
    // NOLINTNEXTLINE(modernize-make-shared): it takes no deleter
    owner.handle_.reset(new int(mpi_handle), [](const int* handle) {
        if (!mpi_has_ended()) {
            MPI_Comm communicator = MPI_Comm_f2c(*handle);
            MPI_Comm_free(&communicator);
        }
        delete handle;
    });
    MPI_Comm_rank(MPI_Comm_f2c(mpi_handle), &owner.rank_);
    MPI_Comm_size(MPI_Comm_f2c(mpi_handle), &owner.size_);
    return owner;
}

Communicator Communicator::duplicate(int mpi_handle) {
    require_mpi("a communicator was given");
    int initialized = 0;
    MPI_Initialized(&initialized);
    require(initialized != 0, "MPI has not been started");
    require(!mpi_has_ended(), "MPI has been finalized");
    MPI_Comm original = MPI_Comm_f2c(mpi_handle);
    require(is_communicator(original), "{} is not the Fortran handle of a communicator",
            mpi_handle);
    int joins_two_groups = 0;
    MPI_Comm_test_inter(original, &joins_two_groups);
    require(joins_two_groups == 0, "an intercommunicator cannot hold a runtime's ranks");
    MPI_Comm copy = MPI_COMM_NULL;
    MPI_Comm_dup(original, &copy);
    MPI_Comm_set_errhandler(copy, MPI_ERRORS_ARE_FATAL);  // a lost rank ends the job
    Communicator ranks = adopt(MPI_Comm_c2f(copy));
    int threading = 0;
    MPI_Query_thread(&threading);
    require(ranks.size() == 1 || threading == MPI_THREAD_MULTIPLE,
            "Inlay calls MPI from two threads: start MPI with MPI_Init_thread and "
            "MPI_THREAD_MULTIPLE");
    return ranks;
}

bool Communicator::outlived_mpi() const {
    return has_partners() && mpi_has_ended();
}

Communicator Communicator::same_node() const {
    if (size_ == 1) return {};
    MPI_Comm node = MPI_COMM_NULL;
    MPI_Comm_split_type(MPI_Comm_f2c(*handle_), MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &node);
    return adopt(MPI_Comm_c2f(node));
}

void Communicator::barrier() const {
    if (size_ == 1) return;
    complete([&](MPI_Request* request) { MPI_Ibarrier(MPI_Comm_f2c(*handle_), request); });
}

std::vector<std::string> Communicator::all_gather(const std::string& mine) const {
    if (size_ == 1) return {mine};
    MPI_Comm ranks = MPI_Comm_f2c(*handle_);
    const int length = narrow(mine.size());
    std::vector<int> lengths(size_);
    complete([&](MPI_Request* request) {
        MPI_Iallgather(&length, 1, MPI_INT, lengths.data(), 1, MPI_INT, ranks, request);
    });
    std::vector<int> starts(size_ + 1);
    std::partial_sum(lengths.begin(), lengths.end(), starts.begin() + 1);
    std::string joined(starts.back(), '\0');
    complete([&](MPI_Request* request) {
        MPI_Iallgatherv(mine.data(), length, MPI_CHAR, joined.data(), lengths.data(), starts.data(),
                        MPI_CHAR, ranks, request);
    });
    std::vector<std::string> all(size_);
    for (int rank = 0; rank < size_; ++rank) all[rank] = joined.substr(starts[rank], lengths[rank]);
    return all;
}

std::string Communicator::broadcast(std::string text, int root) const {
    if (!has_partners()) return text;
    MPI_Comm ranks = MPI_Comm_f2c(*handle_);
    int length = narrow(text.size());
    complete([&](MPI_Request* request) { MPI_Ibcast(&length, 1, MPI_INT, root, ranks, request); });
    text.resize(length);
    complete([&](MPI_Request* request) {
        MPI_Ibcast(text.data(), length, MPI_CHAR, root, ranks, request);
    });
    return text;
}

void Communicator::sum(std::span<double> values) const {
    all_reduce(*this, values, MPI_DOUBLE, MPI_SUM);
}

double Communicator::max(double value) const {
    all_reduce(*this, std::span(&value, 1), MPI_DOUBLE, MPI_MAX);
    return value;
}

void Communicator::max(std::span<std::int64_t> values) const {
    all_reduce(*this, values, MPI_INT64_T, MPI_MAX);
}

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it does not know MPI_Test
int Communicator::send_receive(std::span<const std::byte> message, std::optional<int> to, int tag,
                               std::span<std::byte> inbox, std::optional<int> from) const {
    MPI_Comm ranks = MPI_Comm_f2c(*handle_);
    MPI_Request receiving = MPI_REQUEST_NULL;
    MPI_Request sending = MPI_REQUEST_NULL;
    MPI_Irecv(inbox.data(), narrow(inbox.size()), MPI_BYTE, from.value_or(MPI_PROC_NULL),
              MPI_ANY_TAG, ranks, &receiving);
    MPI_Isend(message.data(), narrow(message.size()), MPI_BYTE, to.value_or(MPI_PROC_NULL), tag,
              ranks, &sending);
    await(sending);
    return await(receiving).MPI_TAG;
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

void Communicator::end_job_unless_alone(const char* cause) const {
    if (!has_partners()) return;
    fmt::print(stderr, "inlay: rank {} cannot go on, and ends the job: {}\n", rank_, cause);
    MPI_Abort(MPI_Comm_f2c(*handle_), 1);
}

// MPI_Finalize begins by deleting the attributes of MPI_COMM_SELF.
void at_mpi_finalize(void (*step)()) {
    const auto take_step = [](MPI_Comm, int, void* function, void*) {
        reinterpret_cast<void (*)()>(function)();
        return MPI_SUCCESS;
    };
    int key = 0;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, take_step, &key, nullptr);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, reinterpret_cast<void*>(step));
}

void Communicator::agree(const std::function<void()>& step) const {
    std::optional<Error> mine;
    try {
        step();
    } catch (...) {
        mine = current_error();
    }
    const int culprit = size_ - int(max(mine ? size_ - rank_ : 0));
    if (culprit == size_) return;

    const bool all_failed = max(mine ? 0 : 1) == 0;
    const std::string told =
        broadcast(mine ? char(mine->fault()) + std::string(mine->what()) : "", culprit);
    throw SharedError(Fault(told[0]),
                      (all_failed ? "" : fmt::format("rank {}: ", culprit)) + told.substr(1));
}

}  // namespace inlay
