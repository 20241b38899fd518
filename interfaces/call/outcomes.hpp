#pragma once
// A failure travels with the data. Until a call's outcome is known, the memory that it writes bears
// its mark, and a call that reads marked memory has it as a source. A call fails if a source has.

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <string>

#include "interfaces/memory/address_index.hpp"
#include "runtime/machine/communicator.hpp"

namespace inlay::detail {

/// What later calls need to know of a call.
struct Outcome {
    const char* routine;
    /// Waits for the call's tasks on this rank, and gives their failure.
    std::function<std::optional<Error>()> await{};
    Index ticket = 0;
    Index collective_number = 0;  ///< From 1 and the same on all ranks, or 0 for a local call.

    std::set<std::shared_ptr<Outcome>> sources{};
    std::vector<AddressRange> marked{};
    /// All its ranks know how it ended, and any failure has been reported.
    bool settled = false;
    std::optional<Error> failure{};
    std::string first_cause{};  ///< Empty unless it is known to have failed.
};

class Outcomes {
public:
    using Entry = std::shared_ptr<Outcome>;
    struct Access {
        AddressRange addresses;
        bool reads;
        bool writes;
        bool overwrites = false;  ///< It sets every entry.
    };

    [[nodiscard]] bool is_marked(const AddressRange& addresses) const;
    /// For memory that a call reads before it is added.
    void note_read(const Entry& call, const AddressRange& addresses);
    /// Calls are added in the order of their tickets.
    void add(const Entry& call, std::span<const Access> accesses, bool collective);

    /// Settles a call whose tasks have been submitted, after its sources. If it has failed, all its
    /// ranks get the same error, and must report it.
    std::optional<Error> conclude(const Entry& call, const Communicator& ranks);
    /// Whether a call that depended on this one has reported its failure.
    [[nodiscard]] bool was_reported(const Entry& call) const;
    /// Those that are not settled.
    [[nodiscard]] std::vector<Entry> collectives() const;

private:
    /// The calls to judge, with the numbers of the collective ones.
    struct Open {
        std::map<Index, Entry> by_ticket;
        std::set<Index> collective_numbers;
    };

    void open_with_sources(const Entry& call, Open& open) const;
    void open_other_ranks_sources(Index below, const Communicator& ranks, Open& open) const;
    [[nodiscard]] std::string cause_among_sources(const Entry& call) const;
    void judge(const Entry& call, const Communicator& ranks);
    void settle(const Entry& call);

    mutable std::mutex mutex_;
    AddressIndex<std::pair<Entry, std::size_t>> marks_;  // with the place in `marked`
    std::map<Index, Entry> collectives_;
    Index collectives_made_ = 0;
};

}  // namespace inlay::detail
