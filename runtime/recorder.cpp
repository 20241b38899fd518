#include "runtime/recorder.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace inlay {

void Recorder::start() {
    const std::scoped_lock lock(mutex_);
    timeline_ = {};
    origin_ = now();
    recording_ = true;
}

Timeline Recorder::timeline() const {
    const std::scoped_lock lock(mutex_);
    return timeline_;
}

std::shared_ptr<GraphNode> Recorder::link(const sched::Summary& summary,
                                          const std::vector<Operand>& operands) {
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
    for (const Operand& operand : operands) {
        Buffer::Users& users = operand.buffer->users;
        follow(users.writer);
        if (operand.mode == Mode::read) {
            users.readers.push_back(node);
        } else {
            for (const auto& reader : users.readers) follow(reader);
            users = {node, {}};
        }
    }
    return node;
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
    run.start -= origin_;
    run.end -= origin_;
    timeline_.runs.push_back(std::move(run));
}

void Recorder::note_copy(int from_gpu, int to_gpu, std::size_t bytes, double seconds) {
    if (!recording_) return;
    const std::scoped_lock lock(mutex_);
    if (timeline_.transfers.size() >= most_runs) return;
    const std::string route =
        to_gpu == no_gpu ? fmt::format("from GPU {}", from_gpu) : fmt::format("to GPU {}", to_gpu);
    const auto last = std::find_if(timeline_.transfers.rbegin(), timeline_.transfers.rend(),
                                   [&](const auto& other) { return other.route == route; });
    const double start =
        std::max(now() - origin_, last == timeline_.transfers.rend() ? 0 : last->end);
    timeline_.transfers.push_back({route, start, start + seconds, double(bytes)});
}

void Recorder::note_message(int peer, std::size_t bytes) {
    if (!recording_) return;
    const std::scoped_lock lock(mutex_);
    const double arrival = now() - origin_;
    if (timeline_.transfers.size() < most_runs)
        timeline_.transfers.push_back(
            {fmt::format("from rank {}", peer), arrival, arrival, double(bytes)});
}

}  // namespace inlay
