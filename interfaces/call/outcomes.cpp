#include "interfaces/call/outcomes.hpp"

#include <algorithm>

#include "interfaces/call/agreement.hpp"
#include "runtime/base/error.hpp"

namespace inlay::detail {

bool Outcomes::is_marked(const AddressRange& addresses) const {
    const std::scoped_lock lock(mutex_);
    return !marks_.overlapping(addresses).empty();
}

void Outcomes::note_read(const Entry& call, const AddressRange& addresses) {
    const std::scoped_lock lock(mutex_);
    for (const auto& [writer, place] : marks_.overlapping(addresses)) call->sources.insert(writer);
}

void Outcomes::add(const Entry& call, std::span<const Access> accesses, bool collective) {
    for (const Access& access : accesses) {
        if (access.reads) note_read(call, access.addresses);
    }
    const std::scoped_lock lock(mutex_);
    for (const auto& [addresses, reads, writes, overwrites] : accesses) {
        if (!writes) continue;
        // What this call reads, its own mark passes on.
        for (const auto& mark : marks_.overlapping(addresses)) {
            const AddressRange& earlier = mark.first->marked[mark.second];
            if ((reads || overwrites) && addresses.contains(earlier)) marks_.erase(earlier, mark);
        }
        marks_.insert(addresses, {call, call->marked.size()});
        call->marked.push_back(addresses);
    }
    if (!collective) return;
    call->collective_number = ++collectives_made_;
    collectives_.emplace(call->collective_number, call);
}

std::optional<Error> Outcomes::conclude(const Entry& call, const Communicator& ranks) {
    Open open;
    open_with_sources(call, open);
    bool in_doubt =
        call->await() || open.by_ticket.size() > 1 || !cause_among_sources(call).empty();
    if (ranks.size() > 1) {
        Agreement ending(call->routine);
        ending.add("which call to wait for", fmt::format("call {}", call->collective_number));
        try {
            in_doubt = ending.settle(ranks, {}, {in_doubt ? 1 : 0})[0] != 0;
        } catch (const Error& error) {
            // The ranks would no longer agree on which calls are settled.
            for (const Entry& collective : collectives()) {
                collective->await();
                settle(collective);
            }
            return error;
        }
        if (in_doubt) open_other_ranks_sources(call->collective_number, ranks, open);
    }
    if (in_doubt) {
        for (const auto& [ticket, earlier] : open.by_ticket)
            judge(earlier, earlier->collective_number > 0 ? ranks : Communicator{});
    } else {
        settle(call);
    }
    const std::scoped_lock lock(mutex_);
    return call->failure;
}

bool Outcomes::was_reported(const Entry& call) const {
    const std::scoped_lock lock(mutex_);
    return call->failure.has_value();
}

std::vector<Outcomes::Entry> Outcomes::collectives() const {
    const std::scoped_lock lock(mutex_);
    std::vector<Entry> all;
    all.reserve(collectives_.size());
    for (const auto& [number, call] : collectives_) all.push_back(call);
    return all;
}

void Outcomes::open_with_sources(const Entry& call, Open& open) const {
    const std::scoped_lock lock(mutex_);
    for (std::vector<Entry> left{call}; !left.empty();) {
        const Entry next = left.back();
        left.pop_back();
        if (!open.by_ticket.emplace(next->ticket, next).second) continue;
        open.collective_numbers.insert(next->collective_number);
        for (const Entry& source : next->sources) {
            if (!source->settled) left.push_back(source);
        }
    }
}

// A rank that holds none of a matrix sees no mark on it, but the task that failed may be its own.
void Outcomes::open_other_ranks_sources(Index below, const Communicator& ranks, Open& open) const {
    open.collective_numbers.insert(0);
    for (;;) {
        below = Index(ranks.max(double(*std::prev(open.collective_numbers.lower_bound(below)))));
        if (below == 0) return;
        std::unique_lock lock(mutex_);
        const Entry source = collectives_.at(below);
        lock.unlock();
        open_with_sources(source, open);
    }
}

std::string Outcomes::cause_among_sources(const Entry& call) const {
    const std::scoped_lock lock(mutex_);
    Entry earliest;
    for (const Entry& source : call->sources) {
        if (!source->first_cause.empty() && (!earliest || source->ticket < earliest->ticket))
            earliest = source;
    }
    return earliest ? earliest->first_cause : "";
}

// A local call judges a collective source by this rank alone, which does not settle it.
void Outcomes::judge(const Entry& call, const Communicator& ranks) {
    std::optional<Error> failure = call->await();
    const std::vector<std::string> causes = ranks.all_gather(cause_among_sources(call));
    const auto inherited = std::ranges::find_if_not(causes, &std::string::empty);
    if (inherited != causes.end()) {
        failure = {Fault::task, fmt::format("{}: its input comes from a call that failed: {}",
                                            call->routine, *inherited)};
    } else {
        try {
            Agreement(call->routine).settle(ranks, failure);
        } catch (const Error& error) {
            failure = error;
        }
    }
    const bool by_all_its_ranks = call->collective_number == 0 || ranks.size() > 1;
    if (const std::scoped_lock lock(mutex_); failure && !call->failure) {
        call->first_cause = inherited != causes.end() ? *inherited : failure->what();
        if (by_all_its_ranks) call->failure = failure;
    }
    if (by_all_its_ranks) settle(call);
}

void Outcomes::settle(const Entry& call) {
    const std::scoped_lock lock(mutex_);
    call->settled = true;
    call->sources.clear();
    for (std::size_t i = 0; i < call->marked.size(); ++i) marks_.erase(call->marked[i], {call, i});
    collectives_.erase(call->collective_number);
}

}  // namespace inlay::detail
