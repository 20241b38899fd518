#include "interfaces/registry.hpp"

namespace inlay::detail {

// What a search finds leaves its index, so each claim pays only for itself.
void Registry::claim(const Entry& registration, Mode mode, Index ticket,
                     std::vector<Handover>& handovers) {
    const Footprint& footprint = registration->footprint();
    const bool writes = mode != Mode::read;
    for (const Entry& other : (writes ? current_ : written_).overlapping(footprint)) {
        if (other == registration) continue;
        handovers.push_back({other, writes});
        writes ? forget(other) : written_.erase(other->footprint(), other);
    }
    hold(registration);
    current_.insert(footprint, registration);
    if (!writes) return;
    written_.insert(footprint, registration);
    uses_.at(registration.get()).last_writer = ticket;
}

bool Registry::release(const Entry& registration) {
    if (--uses_.at(registration.get()).holders > 0) return false;
    uses_.erase(registration.get());
    forget(registration);
    return true;
}

void Registry::forget(const Entry& registration) {
    current_.erase(registration->footprint(), registration);
    written_.erase(registration->footprint(), registration);
}

}  // namespace inlay::detail
