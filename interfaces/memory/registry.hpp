#pragma once
// The order of calls. Those that share memory are submitted in the order in which they were made.
// Calls on the same view share a registration, so StarPU orders their tasks tile by tile. Before a
// call is submitted, every other registration that overlaps one of its own is brought up to date:
// written back if the call reads that memory, and retired if it writes it. Waiting for a call
// writes back what no later call writes, and changes nothing here but a count.

#include <memory>
#include <unordered_map>
#include <vector>

#include "interfaces/memory/address_index.hpp"
#include "interfaces/memory/registration.hpp"

namespace inlay::detail {

/// Its user holds the session's lock.
class Registry {
public:
    using Entry = std::shared_ptr<Registration>;
    /// What a call must do in its turn, before it submits anything.
    struct Handover {
        Entry registration;
        bool retires;
    };

    /// The registrations of just these bytes that calls may share.
    [[nodiscard]] std::vector<Entry> at(const AddressRange& addresses) const {
        return current_.at(addresses);
    }

    [[nodiscard]] bool is_in_use(const AddressRange& addresses) const {
        return !current_.overlapping(addresses).empty();
    }

    /// Records that a call, which has this ticket, is the next to use the registration.
    void claim(const Entry& registration, Mode mode, Index ticket,
               std::vector<Handover>& handovers);
    [[nodiscard]] bool last_written_by(const Entry& registration, Index ticket) const {
        return uses_.at(registration.get()).last_writer == ticket;
    }

    /// Memory is up to date once the call with that ticket is submitted and these are written back.
    struct Writers {
        Index last_ticket;
        std::vector<Entry> registrations;
    };
    [[nodiscard]] Writers writers_of(const AddressRange& addresses) const;

    /// Keeps it as a call does, though it claims nothing.
    void hold(const Entry& registration) { ++uses_[registration.get()].holders; }
    /// Ends a claim or a hold. After the last, the caller may change the memory, so the
    /// registration is forgotten; the result is then true.
    bool release(const Entry& registration);

private:
    struct Use {
        Index holders = 0;
        Index last_writer = -1;
    };
    void forget(const Entry& registration);

    AddressIndex<Entry> current_;
    AddressIndex<Entry> written_;  // those of them with a write that no handover follows
    std::unordered_map<const Registration*, Use> uses_;
    Index last_with_handover_ = -1;
};

}  // namespace inlay::detail
