#pragma once

#include "simulator/datum.hpp"
#include "simulator/links.hpp"

namespace inlay::simulator {

/// An operation's need for its operands in one memory.
struct Claim {
    enum class State { none, reserving, holding, taking, pinning };

    std::vector<sched::Use> uses;  ///< Each once.
    int priority = 0;
    State state = State::none;
    int gpu = no_gpu;
    Turn turn{};
    int missing = 0;
    Clock::Step arrived{};
};

/// The memories of one host, and the copies between them. A memory is a GPU's number, or `no_gpu`.
///
/// A claim gets room for all its operands at once, and in turn. Only those that have their room,
/// and the next, keep anything from being evicted. So every task that fits a GPU gets to run.
class Memories {
public:
    /// It may return null, for the first.
    using ChooseVictim =
        std::function<const sched::Data*(int gpu, std::span<const sched::Data* const> candidates)>;
    struct Observers {
        Clock::Step changed;
        std::function<void(int from, int to, std::size_t bytes, double start)> copied;
        std::function<void(int gpu)> evicted;
    };

    Memories(const driver::MachineDescription& machine, Clock& clock, Flows& flows,
             Observers observers);
    Memories(const Memories&) = delete;
    Memories& operator=(const Memories&) = delete;
    ~Memories();

    [[nodiscard]] int gpu_count() const { return int(memories_.size()) - 1; }
    /// Throws if a policy names a GPU that there is not.
    [[nodiscard]] int named(sched::Memory memory) const;
    [[nodiscard]] std::size_t capacity(int gpu) const { return memories_[gpu + 1].capacity; }
    [[nodiscard]] std::size_t used(int gpu) const { return memories_[gpu + 1].used; }
    [[nodiscard]] double link_rate(int from, int to) const;
    /// The valid copy with the fastest link, and the first among equals, as StarPU chooses.
    [[nodiscard]] std::optional<int> source(const Datum& datum, int to) const;

    /// It evicts nothing, and uses a link only when nothing else wants it.
    void prefetch(Datum& datum, int gpu, int priority);
    /// Its copies yield only to claims that have been taken.
    void reserve(Claim& claim, int gpu);
    /// `arrived` is an event of its own, once all the operands are there.
    void take(Claim& claim, int gpu, Clock::Step arrived);
    /// Leaves the claim's memory with the only copies of what it writes.
    void write(const Claim& claim);
    void release(Claim& claim);
    /// Gives out what room there is, and starts the copies that can start.
    void settle(const ChooseVictim& choose);

    void evict_everywhere(Datum& datum);
    void forget(Datum& datum);

private:
    using ByLastUse = std::map<Index, Datum*>;
    struct Memory {
        std::size_t capacity = 0;
        std::size_t used = 0;
        std::size_t leaving = 0;
        ByLastUse spare{};
        ByLastUse held{};
        std::deque<Claim*> taking{};
        std::map<Turn, Claim*> reserving{};
    };
    /// It carries one copy at a time.
    struct Channel {
        double rate = 0;
        std::map<Turn, Datum*> queue;
        std::shared_ptr<Datum> carried;
    };

    [[nodiscard]] Memory& memory(int gpu) { return memories_[gpu + 1]; }
    [[nodiscard]] std::size_t place_of(int from, int to) const {
        return (from + 1) * memories_.size() + (to + 1);
    }
    /// Makes a change to a copy, and keeps the lists of possible victims true.
    template <class Change>
    void change(Datum& datum, int gpu, Change make);
    void keep(const Claim& claim, int Datum::Copy::*count, int by);
    void grant_claims(int gpu, const ChooseVictim& choose);
    bool make_room(const Claim& claim, const ChooseVictim& choose);
    void fetch(Claim& claim, Turn::Need need);
    void allocate(Datum& datum, int gpu);
    void evict(Datum& datum, int gpu);
    void end_evictions(Datum& datum);
    void drop(Datum& datum, int gpu);
    void request(Datum& datum, int to, Turn turn);
    void withdraw(Datum& datum, int to);
    void start_copy(int from, int to);
    void end_copy(int from, int to, Index writes);

    Clock& clock_;
    Flows& flows_;
    Observers observers_;
    Links links_;
    std::vector<Memory> memories_;
    std::vector<Channel> channels_;
    Index queued_ = 0;  // in all of them
    Index turns_ = 0;
};

}  // namespace inlay::simulator
