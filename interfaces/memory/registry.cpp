#include "interfaces/memory/registry.hpp"

namespace inlay::detail {

// What a search finds leaves its index, so each claim pays only for itself.
void Registry::claim(const Entry& registration, Mode mode, Index ticket,
                     std::vector<Handover>& handovers) {
    const AddressRange& addresses = registration->addresses();
    const bool writes = mode != Mode::read;
    for (const Entry& other : (writes ? current_ : written_).overlapping(addresses)) {
        if (other == registration) continue;
        handovers.push_back({other, writes});
        last_with_handover_ = ticket;
        writes ? forget(other) : written_.erase(other->addresses(), other);
    }
    hold(registration);
    current_.insert(addresses, registration);
    if (!writes) return;
    written_.insert(addresses, registration);
    uses_.at(registration.get()).last_writer = ticket;
}

Registry::Writers Registry::writers_of(const AddressRange& addresses) const {
    Writers writers{last_with_handover_, written_.overlapping(addresses)};
    for (const Entry& written : writers.registrations)
        writers.last_ticket = std::max(writers.last_ticket, uses_.at(written.get()).last_writer);
    return writers;
}

bool Registry::release(const Entry& registration) {
    if (--uses_.at(registration.get()).holders > 0) return false;
    uses_.erase(registration.get());
    forget(registration);
    return true;
}

void Registry::forget(const Entry& registration) {
    current_.erase(registration->addresses(), registration);
    written_.erase(registration->addresses(), registration);
}

}  // namespace inlay::detail
