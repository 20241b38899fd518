#include "simulator/operation.hpp"

#include <algorithm>

namespace inlay::simulator {

void Operation::use(const std::shared_ptr<Buffer>& buffer, Mode mode) {
    const auto known =
        std::ranges::find_if(buffers_, [&](const auto& used) { return used.first == buffer; });
    if (known == buffers_.end()) {
        buffers_.emplace_back(buffer, mode);
        if (buffer->bytes() > 0) claim.uses.push_back({buffer.get(), mode});
    } else if (known->second != mode) {
        known->second = Mode::readwrite;
        for (sched::Use& claimed : claim.uses) {
            if (claimed.data == buffer.get()) claimed.mode = Mode::readwrite;
        }
    }
}

void Operation::follow(Operation* earlier) {
    if (earlier == nullptr) return;
    earlier->followers.push_back(this);
    ++unmet_;
}

void Operation::enter(Index its_number) {
    number = its_number;
    for (const auto& [buffer, mode] : buffers_) {
        Datum& datum = Datum::of(buffer.get());
        follow(datum.writer);
        if (mode == Mode::read) {
            datum.readers.emplace(number, this);
            continue;
        }
        for (const auto& [its, reader] : std::exchange(datum.readers, {})) follow(reader);
        datum.writer = this;
    }
    if (unmet_ == 0) begin();
}

void Operation::leave() {
    for (const auto& [buffer, mode] : buffers_) {
        Datum& datum = Datum::of(buffer.get());
        datum.readers.erase(number);
        if (datum.writer == this) datum.writer = nullptr;
    }
    for (Operation* const follower : followers) {
        if (--follower->unmet_ == 0) follower->begin();
    }
}

}  // namespace inlay::simulator
