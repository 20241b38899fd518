#include "simulator/replay.hpp"

#include <algorithm>
#include <numeric>

namespace inlay::simulator {
namespace {

bool is_gpu(const StoredGraph::Worker& worker) {
    return worker.device.starts_with("GPU");
}

/// What a worker of this kind lost between the end of what a task waited for and that task's start,
/// in the median. A mean would take in the waits for data. Cores alone have none, so they get the
/// mean, and with it the few long moments in which a worker had lost its core.
double usual_launch(const StoredGraph& graph, bool of_gpus) {
    std::map<Index, double> written_at;
    std::map<Index, double> used_at;
    std::vector<std::vector<double>> ends(graph.workers.size());
    for (const StoredTask& task : graph.tasks)
        ends[task.measured->worker].push_back(task.measured->end);
    for (std::vector<double>& of_worker : ends) std::ranges::sort(of_worker);
    std::vector<double> delays;
    double helping = 0;  // in crews, which looks like a delay
    for (const StoredTask& task : graph.tasks) {
        const auto& [worker, start, end, pause] = *task.measured;
        helping += (task.work.cores - 1) * (end - start);
        double released = 0;
        for (const Work::Use& use : task.work.uses) {
            released =
                std::max(released, (use.mode == Mode::read ? written_at : used_at)[use.data]);
            used_at[use.data] = std::max(used_at[use.data], end);
            if (use.mode != Mode::read) written_at[use.data] = end;
        }
        const auto own = std::ranges::lower_bound(ends[worker], end);
        const double free = own == ends[worker].begin() ? 0 : *std::prev(own);
        // A stream hides the launch of a task that waits only for the one before it there.
        if (is_gpu(graph.workers[worker]) == of_gpus && !pause && (!of_gpus || released >= free))
            delays.push_back(std::max(0.0, start - std::max(released, free)));
    }
    if (delays.empty()) return 0;
    std::ranges::sort(delays);
    const double median = delays[delays.size() / 2];
    if (std::ranges::any_of(graph.workers, is_gpu)) return median;
    const double lost = std::accumulate(delays.begin(), delays.end(), 0.0) - helping;
    return std::max(median, lost / double(delays.size()));
}

/// Gives each moment of a GPU to the tasks that ran then, by their weights.
void share_out(const std::string& gpu, const StoredGraph& graph, std::vector<GivenTimes>& times) {
    std::multimap<double, std::size_t> changes;  // a task's first is its start
    for (std::size_t place = 0; place < graph.tasks.size(); ++place) {
        const auto& [worker, start, end, pause] = *graph.tasks[place].measured;
        if (graph.workers[worker].device != gpu) continue;
        changes.emplace(std::min(end, start + times[place].measured.latency), place);
        changes.emplace(end, place);
    }
    const auto weight = [&](std::size_t place) {
        return graph.tasks[place].work.urgent ? weight_of_urgent : 1;
    };
    std::set<std::size_t> running;
    for (double since = 0; const auto& [time, place] : changes) {
        double weights = 0;
        for (const std::size_t other : running) weights += weight(other);
        for (const std::size_t other : running)
            times[other].measured.work += (time - since) * weight(other) / weights;
        since = time;
        if (running.erase(place) == 0) running.insert(place);
    }
}

}  // namespace

std::vector<GivenTimes> given_times(const StoredGraph& graph, const Engine& engine) {
    std::vector<GivenTimes> times;
    times.reserve(graph.tasks.size());
    for (const StoredTask& task : graph.tasks)
        times.push_back({task.seconds_on_core, task.seconds_on_gpu});
    if (!graph.tasks.front().measured) return times;
    const double on_cores = usual_launch(graph, false);
    const double on_gpus = usual_launch(graph, true);
    std::set<std::string> gpus;
    for (std::size_t place = 0; place < graph.tasks.size(); ++place) {
        const StoredTask& task = graph.tasks[place];
        const StoredGraph::Worker& worker = graph.workers[task.measured->worker];
        const double seconds = task.measured->end - task.measured->start;
        times[place].measured_on = worker.model;
        times[place].measured = {on_cores, 0, seconds};
        if (!is_gpu(worker) || engine.gpu_count() == 0) continue;
        DeviceModel& model = engine.gpu_model();
        const CodeletModel& codelet = model.codelet(task.kind.c_str(), task.work.cost);
        const double steps =
            codelet.latency(model.rates(), task.work.cost) - codelet.latency(model.rates(), {});
        times[place].measured = {on_gpus, std::clamp(steps, 0.0, seconds), 0};
        gpus.insert(worker.device);
    }
    for (const std::string& gpu : gpus) share_out(gpu, graph, times);
    return times;
}

}  // namespace inlay::simulator
