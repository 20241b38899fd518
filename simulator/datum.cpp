#include "simulator/datum.hpp"

#include "simulator/memories.hpp"

namespace inlay::simulator {

Datum::Datum(Memories& memories, Shape shape, std::size_t entry_bytes, int preferred_gpu,
             std::function<void()> on_release)
    : Buffer(shape, entry_bytes, preferred_gpu, std::move(on_release)),
      memories_(memories),
      copies_(memories.gpu_count() + 1) {}

Datum::~Datum() {
    memories_.forget(*this);
}

bool Datum::valid_in(sched::Memory memory) const {
    return on(memories_.named(memory)).valid;
}

bool Datum::on_its_way_to(sched::Memory memory) const {
    const Copy& copy = on(memories_.named(memory));
    return copy.arriving || copy.queued;
}

void Datum::evict_from_gpus() {
    memories_.evict_everywhere(*this);
}

}  // namespace inlay::simulator
