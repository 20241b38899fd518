#pragma once

#include <cstring>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "inlay/types.hpp"

namespace inlay {

/// An error that every rank throws, so that none has to be told of it.
class SharedError : public Error {
public:
    using Error::Error;
};

/// The ranks that work together, and their small collective exchanges. A rank that waits in one
/// of these leaves its core to others.
class Communicator {
public:
    /// This process alone. It needs no MPI.
    Communicator() = default;
    /// One of several ranks that have no MPI behind them. In its reductions and in `agree`, the
    /// others are taken to say what it says. It can make no other exchange.
    Communicator(int rank, int size) : rank_(rank), size_(size) {}
    /// A duplicate of an MPI communicator, given by its Fortran handle. Collective.
    static Communicator duplicate(int mpi_handle);

    [[nodiscard]] int rank() const { return rank_; }
    [[nodiscard]] int size() const { return size_; }
    [[nodiscard]] bool has_partners() const { return handle_ && size_ > 1; }
    /// Only where it has partners.
    [[nodiscard]] int mpi_handle() const { return *handle_; }
    /// Whether the application has finalized MPI. Every exchange then throws.
    [[nodiscard]] bool outlived_mpi() const;

    /// The ranks that share this one's memory.
    [[nodiscard]] Communicator same_node() const;

    void barrier() const;
    [[nodiscard]] std::vector<std::string> all_gather(const std::string& mine) const;
    template <class Plain>
    [[nodiscard]] std::vector<Plain> all_gather_values(const Plain& mine) const {
        static_assert(std::is_trivially_copyable_v<Plain>);
        std::vector<Plain> all;
        for (const auto& bytes : all_gather({reinterpret_cast<const char*>(&mine), sizeof mine})) {
            std::memcpy(&all.emplace_back(), bytes.data(), sizeof mine);
        }
        return all;
    }
    [[nodiscard]] std::string broadcast(std::string text, int root = 0) const;
    void sum(std::span<double> values) const;
    [[nodiscard]] double max(double value) const;
    void max(std::span<std::int64_t> values) const;

    /// Sends to one rank while it receives from one; either may be left out. Returns the tag of
    /// what came. Only where size() > 1.
    int send_receive(std::span<const std::byte> message, std::optional<int> to, int tag,
                     std::span<std::byte> inbox, std::optional<int> from) const;

    /// Runs `step` on every rank. If it throws on any, all throw the lowest such rank's error.
    void agree(const std::function<void()>& step) const;

    /// For a rank that cannot send what the others are waiting for.
    void end_job_unless_alone(const char* cause) const;

private:
    static Communicator adopt(int mpi_handle);

    std::shared_ptr<const int> handle_;
    int rank_ = 0;
    int size_ = 1;
};

/// Whose binary interface Inlay was built for: "Open MPI" or "MPICH". It is empty without MPI.
std::string_view mpi_family();
/// Without MPI, it throws, and says how to get it. `what` is the sign that it is wanted.
void require_mpi(const std::string& what);

/// Has MPI_Finalize call this while MPI still works. The last one given is called first.
void at_mpi_finalize(void (*step)());

}  // namespace inlay
