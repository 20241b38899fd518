#include "runtime/lodging.hpp"

#include <starpu.h>

#include "runtime/engine.hpp"
#include "runtime/visit.hpp"

namespace inlay {

void Lodging::admit(std::span<const Operand> operands, const std::shared_ptr<Ledger>& ledger) {
    const int gpus = std::max(1, Engine::current().gpu_count());
    const Index before = staying_;
    for (const Operand& operand : operands) {
        const Buffer& buffer = *operand.buffer;
        if (!buffer.is_tile() || buffer.home_node() > STARPU_MAIN_RAM) continue;
        const auto [place, is_new] = places_.try_emplace(&buffer);
        if (!is_new) {
            guests_.splice(guests_.end(), guests_, place->second);
            continue;
        }
        // Outputs are dealt to the GPUs, and each may want an input.
        const auto bytes = Index(buffer.bytes()) / (operand.mode == Mode::read ? 1 : gpus);
        place->second = guests_.insert(guests_.end(), {operand.buffer, bytes});
        staying_ += bytes;
    }
    if (staying_ == before) return;
    const auto needed = [&](const Guest& guest) {
        return std::any_of(operands.begin(), operands.end(),
                           [&](const Operand& operand) { return operand.buffer == guest.buffer; });
    };
    while (staying_ > budget_ && !needed(guests_.front()))
        dismiss(std::shared_ptr(guests_.front().buffer), ledger);
    leaving_->wait_until([&](const Ledger::Counts& leaving) {
        return leaving.temporary_bytes <= std::max<Index>(0, budget_ - staying_);
    });
}

void Lodging::dismiss(const std::shared_ptr<Buffer>& buffer,
                      const std::shared_ptr<Ledger>& ledger) {
    if (buffer->home_node() > STARPU_MAIN_RAM) return;
    Index bytes = 0;
    if (const auto place = places_.extract(buffer.get())) {
        bytes = place.mapped()->bytes;
        guests_.erase(place.mapped());
    }
    staying_ -= bytes;
    leaving_->add({.temporary_bytes = bytes});
    // To be written on the host, it must wait for its readers, and its other copies go stale.
    // StarPU evicts nothing of a buffer while that is being written.
    Visit::start(buffer, Mode::readwrite, ledger, STARPU_MAIN_RAM, {},
                 [handle = buffer->handle(), leaving = leaving_, bytes] {
                     const Engine& engine = Engine::current();
                     for (int gpu = 0; gpu < engine.gpu_count(); ++gpu)
                         starpu_data_evict_from_node(handle, engine.node_of(gpu));
                     leaving->add({.temporary_bytes = -bytes});
                 });
}

}  // namespace inlay
