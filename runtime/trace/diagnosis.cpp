#include "runtime/trace/diagnosis.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <unordered_map>

namespace inlay {
namespace {

/// Each task with the one that held it back, which is its predecessor that ended last.
class Chains {
public:
    struct Link {
        const Timeline::Run* run;
        double fetching_from;  // when it was taken, or its worker became free if that was later
        const Link* earlier = nullptr;
    };

    explicit Chains(const Timeline& timeline) {
        links_.reserve(timeline.runs.size());
        for (const Timeline::Run& run : timeline.runs) links_.push_back({&run, run.taken});
        std::ranges::stable_sort(links_, {}, [](const Link& link) { return link.run->start; });
        std::vector<double> free_at(timeline.workers.size());
        std::unordered_map<Index, const Link*> by_id;
        for (Link& link : links_) {
            const double free = std::exchange(free_at[link.run->worker], link.run->end);
            link.fetching_from = std::min(std::max(link.fetching_from, free), link.run->start);
            by_id[link.run->id] = &link;
        }
        const auto last_of = [&](const std::vector<Index>& ids) {
            const Link* last = nullptr;
            for (const Index id : ids) {
                const Link* const link = by_id[id];
                if (link != nullptr && (last == nullptr || link->run->end > last->run->end))
                    last = link;
            }
            return last;
        };
        for (const Timeline::Wait& wait : timeline.waits) {
            const Link* const last = last_of(wait.predecessors);
            by_id[wait.id] = last;
        }
        for (Link& link : links_) link.earlier = last_of(link.run->predecessors);
    }

    /// In the order in which they started.
    [[nodiscard]] const std::vector<Link>& links() const { return links_; }

private:
    std::vector<Link> links_;
};

/// Splits a stretch of time by what the chain that ends in `awaited` was doing at each moment.
void blame(Diagnosis::Waits& waits, double begin, double end, const Chains::Link* awaited) {
    if (end <= begin) return;
    double rest = end - begin;
    double limit = end;  // a stream's tasks overlap on the host's clock, and nothing counts twice
    const auto charge = [&](double& cause, double from, double to) {
        const double overlap = std::min(to, limit) - std::max(from, begin);
        if (overlap <= 0) return;
        cause += overlap;
        rest -= overlap;
        limit = from;
    };
    for (const auto* link = awaited; link != nullptr && link->run->start > begin;
         link = link->earlier) {
        charge(waits.data, link->fetching_from, link->run->start);
        if (link->run->reads_a_message)
            charge(waits.messages, link->earlier != nullptr ? link->earlier->run->end : 0,
                   link->run->ready);
    }
    waits.tasks += std::max(0.0, rest);
}

/// A stretch in which a device has no task.
struct Gap {
    double begin;
    double end;
    const Chains::Link* awaited;
};

/// Time on the critical path before `link` starts. While its device is idle, that has the cause
/// that the device's own account gives it.
void blame_beside(Diagnosis::Waits& waits, double begin, const Chains::Link* link,
                  const std::vector<Gap>& gaps) {
    const double end = link->run->start;
    for (auto gap = std::ranges::upper_bound(gaps, begin, {}, &Gap::end);
         gap != gaps.end() && gap->begin < end; ++gap) {
        blame(waits, begin, gap->begin, link);
        blame(waits, std::max(begin, gap->begin), std::min(end, gap->end), gap->awaited);
        begin = gap->end;
    }
    blame(waits, begin, end, link);
}

nlohmann::json described(const Diagnosis::Waits& waits) {
    return {{"tasks", waits.tasks}, {"data", waits.data}, {"messages", waits.messages}};
}

}  // namespace

Diagnosis::Diagnosis(const Timeline& timeline) {
    const Chains chains(timeline);
    const Chains::Link* last = nullptr;
    for (const Chains::Link& link : chains.links()) {
        if (last == nullptr || link.run->end > last->run->end) last = &link;
    }
    if (last != nullptr) seconds = last->run->end;

    // A GPU's streams overlap, so it is idle only when all are.
    struct Device {
        std::vector<Gap> gaps;
        double busy_until = 0;
    };
    std::map<std::string, Device> devices;
    for (const Chains::Link& link : chains.links()) {
        auto& [gaps, until] = devices[timeline.devices[link.run->worker]];
        if (link.run->start > until) gaps.push_back({until, link.run->start, &link});
        until = std::max(until, link.run->end);
    }
    std::set<std::string> listed;
    for (const std::string& device : timeline.devices) {
        if (!listed.insert(device).second) continue;
        Waits& waits = idle.emplace_back(device, Waits{}).second;
        for (const auto& [begin, end, awaited] : devices[device].gaps)
            blame(waits, begin, end, awaited);
        blame(waits, devices[device].busy_until, seconds, last);
    }

    for (const auto* link = last; link != nullptr; link = link->earlier) {
        const double released = link->earlier != nullptr ? link->earlier->run->end : 0;
        critical_path.push_back(link->run->id);
        critical_running += link->run->end - std::max(link->run->start, released);
        blame_beside(critical_waits, released, link,
                     devices[timeline.devices[link->run->worker]].gaps);
    }
    std::ranges::reverse(critical_path);
}

bool Diagnosis::is_critical(const Timeline::Run& run) const {
    return std::ranges::binary_search(critical_path, run.id);
}

void to_json(nlohmann::json& json, const Diagnosis& diagnosis) {
    json["critical_path"] = {{"tasks", diagnosis.critical_path},
                             {"running_seconds", diagnosis.critical_running},
                             {"waiting_seconds", described(diagnosis.critical_waits)}};
    for (const auto& [device, waits] : diagnosis.idle)
        json["idle_seconds"][device] = described(waits);
}

}  // namespace inlay
