#include "runtime/starpu/eviction_candidates.hpp"

#include <algorithm>

#include "runtime/starpu/submitted_task.hpp"

namespace inlay {

void EvictionCandidates::claim(const SubmittedTask& task, int gpu, bool taken) {
    claims_[&task] = {gpu, taken};
    for (const Operand& operand : task.task.operands)
        uses_[{gpu, operand.buffer->id()}] = {operand.buffer, turn_++};
    if (uses_.size() > 2 * alive_at_last_count_) forget_the_dead();
}

void EvictionCandidates::forget_the_dead() {
    std::erase_if(uses_, [](const auto& use) { return use.second.buffer.expired(); });
    alive_at_last_count_ = uses_.size();
}

std::vector<std::shared_ptr<Buffer>> EvictionCandidates::known_on(int gpu) {
    std::map<Index, const LastUse*> by_turn;
    for (auto use = uses_.lower_bound({gpu, 0}); use != uses_.lower_bound({gpu + 1, 0}); ++use)
        by_turn[use->second.turn] = &use->second;
    std::vector<std::shared_ptr<Buffer>> known;
    for (const auto& [turn, use] : by_turn) {
        if (auto buffer = use->buffer.lock()) known.push_back(std::move(buffer));
    }
    return known;
}

std::vector<const sched::Data*> EvictionCandidates::among(
    int gpu, const std::vector<std::shared_ptr<Buffer>>& known) const {
    // A task that is about to run may push out what is only reserved.
    std::set<const Buffer*> needed;
    bool lacking = false;
    for (const bool taken : {true, false}) {
        for (const auto& [task, claim] : claims_) {
            if (claim.gpu != gpu || claim.taken != taken) continue;
            for (const Operand& operand : task->task.operands) {
                needed.insert(operand.buffer.get());
                lacking = lacking || !operand.buffer->has_room_on(gpu);
            }
        }
        if (lacking) break;
    }
    std::vector<const sched::Data*> free_to_go;
    for (const auto& buffer : known) {
        if (lacking && !needed.contains(buffer.get()) && buffer->can_leave(gpu))
            free_to_go.push_back(buffer.get());
    }
    return free_to_go;
}

}  // namespace inlay
