#include "simulator/memories.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "runtime/base/error.hpp"

namespace inlay::simulator {

using Copy = Datum::Copy;

Memories::Memories(const driver::MachineDescription& machine, Clock& clock, Flows& flows,
                   Observers observers)
    : clock_(clock), flows_(flows), observers_(std::move(observers)), links_(machine) {
    memories_.push_back({std::numeric_limits<std::size_t>::max()});
    for (const auto& gpu : machine.gpus) memories_.push_back({gpu.memory});
    channels_.resize(memories_.size() * memories_.size());
    for (int from = no_gpu; from < gpu_count(); ++from) {
        for (int to = no_gpu; to < gpu_count(); ++to)
            channels_[place_of(from, to)].rate =
                from == to ? HUGE_VAL : rate_of(links_.between(from, to));
    }
}

Memories::~Memories() {
    for (Channel& channel : channels_) channel.carried.reset();
}

int Memories::named(sched::Memory memory) const {
    require(!memory || (*memory >= 0 && *memory < gpu_count()), "there is no GPU {}",
            memory.value_or(0));
    return memory.value_or(no_gpu);
}

double Memories::link_rate(int from, int to) const {
    return channels_[place_of(from, to)].rate;
}

std::optional<int> Memories::source(const Datum& datum, int to) const {
    std::optional<int> best;
    for (int from = no_gpu; from < gpu_count(); ++from) {
        if (from != to && datum.on(from).valid &&
            (!best || link_rate(from, to) > link_rate(*best, to)))
            best = from;
    }
    return best;
}

template <class Change>
void Memories::change(Datum& datum, int gpu, Change make) {
    Copy& copy = datum.on(gpu);
    const auto list = [&]() -> ByLastUse* {
        if (gpu == no_gpu || !copy.allocated || copy.pins > 0 || copy.leaving) return nullptr;
        return copy.holds > 0 ? &memory(gpu).held : &memory(gpu).spare;
    };
    if (ByLastUse* const before = list()) before->erase(copy.used_at);
    make(copy);
    if (ByLastUse* const after = list()) after->emplace(copy.used_at, &datum);
}

void Memories::keep(const Claim& claim, int Copy::*count, int by) {
    for (const auto& [data, mode] : claim.uses) {
        change(Datum::of(data), claim.gpu, [&](Copy& copy) {
            copy.*count += by;
            copy.used_at = ++turns_;
        });
    }
}

void Memories::prefetch(Datum& datum, int gpu, int priority) {
    if (!datum.on(gpu).allocated && datum.bytes() > capacity(gpu) - used(gpu)) return;
    allocate(datum, gpu);
    request(datum, gpu, {Turn::Need::when_idle, -priority, ++turns_});
}

void Memories::reserve(Claim& claim, int gpu) {
    claim.state = Claim::State::reserving;
    claim.gpu = gpu;
    claim.turn = {Turn::Need::reserved, -claim.priority, ++turns_};
    memory(gpu).reserving.emplace(claim.turn, &claim);
    keep(claim, &Copy::holds,
         1);  // from now on, so that no earlier reservation evicts what it needs
    // A policy that places several tasks at once must see what is on its way for the earlier ones.
    const auto lacking = [&](std::size_t bytes, const sched::Use& use) {
        return bytes + (Datum::of(use.data).on(gpu).allocated ? 0 : use.data->bytes());
    };
    if (memory(gpu).taking.empty() && memory(gpu).reserving.size() == 1 &&
        std::accumulate(claim.uses.begin(), claim.uses.end(), std::size_t{0}, lacking) <=
            capacity(gpu) - used(gpu))
        grant_claims(gpu, {});
}

void Memories::take(Claim& claim, int gpu, Clock::Step arrived) {
    release(claim);
    claim.state = Claim::State::taking;
    claim.gpu = gpu;
    claim.arrived = std::move(arrived);
    memory(gpu).taking.push_back(&claim);
}

void Memories::release(Claim& claim) {
    const Claim::State state = std::exchange(claim.state, Claim::State::none);
    if (state == Claim::State::reserving) memory(claim.gpu).reserving.erase(claim.turn);
    if (state == Claim::State::reserving || state == Claim::State::holding)
        keep(claim, &Copy::holds, -1);
    if (state == Claim::State::pinning) keep(claim, &Copy::pins, -1);
}

void Memories::write(const Claim& claim) {
    for (const auto& [data, mode] : claim.uses) {
        if (mode == Mode::read) continue;
        Datum& datum = Datum::of(data);
        ++datum.writes;
        for (int gpu = no_gpu; gpu < gpu_count(); ++gpu) {
            withdraw(datum, gpu);
            datum.on(gpu).valid = gpu == claim.gpu;
        }
        end_evictions(datum);
        for (int gpu = no_gpu; gpu < gpu_count(); ++gpu) {
            if (datum.on(gpu).pins == 0) drop(datum, gpu);
        }
    }
}

void Memories::settle(const ChooseVictim& choose) {
    for (int gpu = no_gpu; gpu < gpu_count(); ++gpu) grant_claims(gpu, choose);
    // A copy whose source has gone joins another queue, which may have been passed already.
    for (Index seen = -1; queued_ > 0 && std::exchange(seen, turns_) != turns_;) {
        for (int from = no_gpu; from < gpu_count(); ++from) {
            for (int to = no_gpu; to < gpu_count(); ++to) {
                const Channel& channel = channels_[place_of(from, to)];
                while (!channel.carried && !channel.queue.empty()) start_copy(from, to);
            }
        }
    }
}

void Memories::grant_claims(int gpu, const ChooseVictim& choose) {
    Memory& here = memory(gpu);
    for (; !here.taking.empty(); here.taking.pop_front()) {
        Claim& claim = *here.taking.front();
        if (std::exchange(claim.state, Claim::State::pinning) == Claim::State::taking)
            keep(claim, &Copy::pins, 1);
        if (!make_room(claim, choose)) return;
        fetch(claim, Turn::Need::now);
    }
    while (!here.reserving.empty()) {
        Claim& claim = *here.reserving.begin()->second;
        if (!make_room(claim, choose)) return;
        here.reserving.erase(claim.turn);
        claim.state = Claim::State::holding;
        fetch(claim, Turn::Need::reserved);
    }
}

bool Memories::make_room(const Claim& claim, const ChooseVictim& choose) {
    Memory& here = memory(claim.gpu);
    std::size_t needed = 0;
    for (const auto& [data, mode] : claim.uses)
        needed += Datum::of(data).on(claim.gpu).allocated ? 0 : data->bytes();
    while (needed > here.capacity - here.used + here.leaving && claim.gpu != no_gpu) {
        const bool pressing = claim.state == Claim::State::pinning;
        const ByLastUse& oldest_first = here.spare.empty() && pressing ? here.held : here.spare;
        if (oldest_first.empty()) return false;
        const sched::Data* victim = nullptr;
        if (choose) {
            std::vector<const sched::Data*> candidates;
            candidates.reserve(oldest_first.size());
            for (const auto& [used_at, datum] : oldest_first) candidates.push_back(datum);
            victim = choose(claim.gpu, candidates);
        }
        evict(victim != nullptr ? Datum::of(victim) : *oldest_first.begin()->second, claim.gpu);
    }
    return needed <= here.capacity - here.used;
}

void Memories::fetch(Claim& claim, Turn::Need need) {
    const auto count_down = [this, &claim] {
        if (--claim.missing == 0) clock_.after(0, std::move(claim.arrived));
    };
    claim.missing = 1;
    for (const auto& [data, mode] : claim.uses) {
        Datum& datum = Datum::of(data);
        allocate(datum, claim.gpu);
        if (mode == Mode::write) continue;
        request(datum, claim.gpu, {need, -claim.priority, ++turns_});
        if (need != Turn::Need::now || datum.on(claim.gpu).valid) continue;
        ++claim.missing;
        datum.on(claim.gpu).waiters.emplace_back(count_down);
    }
    if (need == Turn::Need::now) count_down();
}

void Memories::allocate(Datum& datum, int gpu) {
    if (datum.on(gpu).allocated) return;
    memory(gpu).used += datum.bytes();
    change(datum, gpu, [&](Copy& copy) {
        copy.allocated = true;
        copy.used_at = ++turns_;
    });
}

void Memories::evict(Datum& datum, int gpu) {
    if (!datum.on(gpu).valid || source(datum, gpu)) {
        observers_.evicted(gpu);
        return drop(datum, gpu);
    }
    change(datum, gpu, [](Copy& copy) { copy.leaving = true; });
    memory(gpu).leaving += datum.bytes();
    allocate(datum, no_gpu);
    request(datum, no_gpu, {Turn::Need::now, 0, ++turns_});
}

// A copy that has been claimed again meanwhile stays.
void Memories::end_evictions(Datum& datum) {
    for (int gpu = 0; gpu < gpu_count(); ++gpu) {
        if (!datum.on(gpu).leaving) continue;
        change(datum, gpu, [](Copy& copy) { copy.leaving = false; });
        memory(gpu).leaving -= datum.bytes();
        if (datum.on(no_gpu).valid && datum.on(gpu).pins + datum.on(gpu).holds == 0)
            evict(datum, gpu);
    }
}

void Memories::evict_everywhere(Datum& datum) {
    for (int gpu = 0; gpu < gpu_count(); ++gpu) {
        const Copy& copy = datum.on(gpu);
        if (copy.allocated && copy.pins == 0 && !copy.leaving) evict(datum, gpu);
    }
}

void Memories::drop(Datum& datum, int gpu) {
    if (!datum.on(gpu).allocated) return;
    withdraw(datum, gpu);
    memory(gpu).used -= datum.bytes();
    if (datum.on(gpu).leaving) memory(gpu).leaving -= datum.bytes();
    change(datum, gpu, [](Copy& copy) { copy.allocated = copy.valid = copy.leaving = false; });
}

void Memories::forget(Datum& datum) {
    for (int gpu = no_gpu; gpu < gpu_count(); ++gpu) drop(datum, gpu);
}

void Memories::request(Datum& datum, int to, Turn turn) {
    Copy& copy = datum.on(to);
    if (copy.valid || copy.arriving || (copy.queued && copy.queued->second < turn)) return;
    withdraw(datum, to);
    const std::optional<int> from = source(datum, to);
    copy.valid = !from;  // nothing has written it
    if (!from) return;
    copy.queued = {*from, turn};
    channels_[place_of(*from, to)].queue.emplace(turn, &datum);
    ++queued_;
}

void Memories::withdraw(Datum& datum, int to) {
    const auto queued = std::exchange(datum.on(to).queued, std::nullopt);
    if (queued)
        queued_ -= Index(channels_[place_of(queued->first, to)].queue.erase(queued->second));
}

void Memories::start_copy(int from, int to) {
    Channel& channel = channels_[place_of(from, to)];
    const auto [turn, datum] = *channel.queue.begin();
    withdraw(*datum, to);
    if (!datum->on(from).valid) return request(*datum, to, {turn.need, turn.lateness, ++turns_});
    channel.carried = datum->shared_from_this();
    datum->on(to).arriving = true;
    for (const int end : {from, to}) change(*datum, end, [](Copy& copy) { ++copy.pins; });
    const auto arrive = [this, from, to, writes = datum->writes, bytes = datum->bytes(),
                         start = clock_.now()] {
        observers_.copied(from, to, bytes, start);
        end_copy(from, to, writes);
    };
    clock_.after(Links::latency, [this, from, to, arrive, bytes = double(datum->bytes())] {
        flows_.start(links_.between(from, to), bytes, arrive);
    });
}

void Memories::end_copy(int from, int to, Index writes) {
    const std::shared_ptr<Datum> datum = std::move(channels_[place_of(from, to)].carried);
    Copy& arrived = datum->on(to);
    arrived.arriving = false;
    arrived.valid = arrived.valid || writes == datum->writes;  // a prefetch may be overtaken
    for (const int end : {from, to}) change(*datum, end, [](Copy& copy) { --copy.pins; });
    if (arrived.valid) {
        for (const Clock::Step& waiter : std::exchange(arrived.waiters, {})) waiter();
    } else if (!arrived.waiters.empty()) {
        request(*datum, to, {Turn::Need::now, 0, ++turns_});
    }
    if (to == no_gpu) end_evictions(*datum);
    observers_.changed();
}

}  // namespace inlay::simulator
