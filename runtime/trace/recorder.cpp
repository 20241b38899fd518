#include "runtime/trace/recorder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "runtime/gpu/gpu.hpp"

namespace inlay {

std::string memory_name(int gpu) {
    return gpu == no_gpu ? "host" : fmt::format("GPU {}", gpu);
}

std::string link_name(int from_gpu, int to_gpu) {
    return fmt::format("{} to {}", memory_name(from_gpu), memory_name(to_gpu));
}

void Recorder::start(double origin) {
    const std::scoped_lock lock(mutex_);
    timeline_ = {};
    ends_.clear();
    discarded_.clear();
    origin_ = origin;
    recording_ = true;
}

Timeline Recorder::timeline() const {
    const std::scoped_lock lock(mutex_);
    return timeline_;
}

std::shared_ptr<GraphNode> Recorder::link(const sched::Summary& summary,
                                          const std::vector<std::pair<LastUsers*, Mode>>& operands,
                                          const Sequence& graph) {
    const std::scoped_lock lock(mutex_);
    auto node = std::make_shared<GraphNode>(GraphNode{next_id_++, summary, {}, {}});
    const auto follow = [&](const std::shared_ptr<GraphNode>& earlier) {
        std::vector<Index>& known = node->predecessors;
        if (!earlier || earlier == node ||
            std::find(known.begin(), known.end(), earlier->id) != known.end())
            return;
        known.push_back(earlier->id);
        earlier->successors.push_back(summary);
    };
    for (const auto& [buffer, mode] : operands) {
        LastUsers& users = *buffer;
        follow(users.writer);
        node->reads_a_message = node->reads_a_message || (users.received && mode != Mode::write);
        if (mode == Mode::read) {
            users.readers.push_back(node);
        } else {
            for (const auto& reader : users.readers) follow(reader);
            users = {node, {}};
        }
    }
    if (!recording_ || timeline_.runs.size() >= most_runs) return node;
    auto& ends = ends_[&graph];
    for (const Index earlier : node->predecessors) ends.erase(earlier);
    ends[node->id] = node;
    follow_last_wait(node->predecessors);
    return node;
}

void Recorder::follow_last_wait(std::vector<Index>& predecessors) const {
    if (timeline_.waits.empty()) return;
    const Index wait = timeline_.waits.back().id;
    if (std::all_of(predecessors.begin(), predecessors.end(), [&](Index id) { return id < wait; }))
        predecessors.push_back(wait);
}

void Recorder::follow(const Sequence& graph, const LastUsers& buffer, Mode mode) {
    if (!recording_) return;
    const std::scoped_lock lock(mutex_);
    std::vector<std::shared_ptr<GraphNode>> users{buffer.writer};
    if (mode != Mode::read && !buffer.readers.empty()) users = buffer.readers;
    for (const auto& user : users) {
        if (user) ends_[&graph][user->id] = user;
    }
}

void Recorder::note_wait(const Sequence& graph) {
    if (!recording_) return;
    const std::scoped_lock lock(mutex_);
    const auto ends = ends_.extract(&graph);
    if (!ends) return;
    Timeline::Wait wait;
    for (const auto& [id, node] : ends.mapped()) {
        if (!std::exchange(node->awaited, true)) wait.predecessors.push_back(id);
    }
    if (wait.predecessors.empty() || timeline_.runs.size() >= most_runs) return;
    follow_last_wait(wait.predecessors);
    wait.id = next_id_++;
    timeline_.waits.push_back(std::move(wait));
}

std::vector<sched::Summary> Recorder::successors(const GraphNode& node) const {
    const std::scoped_lock lock(mutex_);
    return node.successors;
}

void Recorder::note_task(const GraphNode& node, Timeline::Run run) {
    const std::scoped_lock lock(mutex_);
    if (!recording_ || timeline_.runs.size() >= most_runs) return;
    run.id = node.id;
    run.kind = node.summary.kind;
    run.tile_row = node.summary.tile_row;
    run.tile_col = node.summary.tile_col;
    run.predecessors = node.predecessors;
    run.reads_a_message = node.reads_a_message;
    for (double* time : {&run.ready, &run.taken, &run.start, &run.end}) *time -= origin_;
    timeline_.runs.push_back(std::move(run));
}

void Recorder::note_copy(int from_gpu, int to_gpu, std::size_t bytes, double seconds) {
    if (!recording_) return;
    const std::scoped_lock lock(mutex_);
    timeline_.moved[{from_gpu, to_gpu}] += double(bytes);
    if (timeline_.transfers.size() >= most_runs) return;
    const std::string route =
        to_gpu == no_gpu ? fmt::format("from GPU {}", from_gpu) : fmt::format("to GPU {}", to_gpu);
    const auto last = std::find_if(timeline_.transfers.rbegin(), timeline_.transfers.rend(),
                                   [&](const auto& other) { return other.route == route; });
    const double start =
        std::max(now() - origin_, last == timeline_.transfers.rend() ? 0 : last->end);
    timeline_.transfers.push_back({route, start, start + seconds, double(bytes)});
}

void Recorder::note_message(int partner, std::size_t bytes) {
    if (!recording_) return;
    const std::scoped_lock lock(mutex_);
    const double arrival = now() - origin_;
    if (timeline_.transfers.size() < most_runs)
        timeline_.transfers.push_back(
            {fmt::format("from rank {}", partner), arrival, arrival, double(bytes)});
}

void Recorder::note_mark(std::string_view name, std::optional<double> counted) {
    if (!recording_) return;
    const std::scoped_lock lock(mutex_);
    if (timeline_.marks.size() >= most_runs || !std::isfinite(counted.value_or(0))) return;
    timeline_.marks.push_back(
        {std::string(name), now() - origin_, counted.has_value(), counted.value_or(0)});
}

void Recorder::note_discarded(int gpu, std::uintptr_t address) {
    const std::scoped_lock lock(mutex_);
    discarded_.emplace(gpu, address);
}

void Recorder::note_freed(int gpu, std::uintptr_t address) {
    if (!recording_) return;
    const std::scoped_lock lock(mutex_);
    if (discarded_.erase({gpu, address}) == 0) ++timeline_.evictions[gpu];
}

}  // namespace inlay
