#include "runtime/trace/graph_file.hpp"

#include <fmt/ranges.h>

#include "runtime/base/json_text.hpp"

namespace inlay {
namespace {

using RunsById = std::map<Index, const Timeline::Run*>;

/// Each task's worker, start and end. The first after a wait for all earlier ones also has the
/// time that the program then took.
std::string measured_text(const Timeline& timeline, const RunsById& in_order) {
    nlohmann::json workers;
    for (std::size_t worker = 0; worker < timeline.models.size(); ++worker)
        workers.push_back(
            {{"device", timeline.devices[worker]}, {"model", timeline.models[worker]}});
    std::vector<std::string> runs;
    auto wait = timeline.waits.begin();
    double last_end = 0;
    for (const auto& [id, run] : in_order) {
        nlohmann::json entry{run->worker, run->start, run->end};
        bool waited = runs.empty();
        for (; wait != timeline.waits.end() && wait->id < id; ++wait) waited = true;
        if (waited && run->ready >= last_end) entry.push_back(run->ready - last_end);
        last_end = std::max(last_end, run->end);
        runs.push_back(json_line(entry));
    }
    return fmt::format(",\n\"measured\": {{\"workers\": {},\n\"runs\": [\n{}]}}",
                       json_line(workers), fmt::join(runs, ",\n"));
}

}  // namespace

std::string graph_file_text(const Timeline& timeline) {
    RunsById in_order;
    for (const Timeline::Run& run : timeline.runs) {
        if (run.work) in_order[run.id] = &run;
    }
    std::map<Index, std::size_t> numbers;
    std::vector<std::string> data;
    std::vector<std::string> tasks;
    for (const auto& [id, run] : in_order) {
        const auto& [cost, has_gpu_body, priority, urgent, uses, may_use_cores, cores] = *run->work;
        nlohmann::json task{
            {"kind", run->kind},   {"flops", cost.flops},           {"bytes", cost.bytes},
            {"steps", cost.steps}, {"efficiency", cost.efficiency}, {"real_bytes", cost.real_bytes},
            {"gpu", has_gpu_body}, {"priority", priority},          {"urgent", urgent}};
        if (!may_use_cores) task["core"] = false;
        if (cores > 1) task["cores"] = cores;
        for (const Work::Use& use : uses) {
            const auto [known, is_new] = numbers.try_emplace(use.data, data.size());
            task[mode_keys[int(use.mode)]].push_back(known->second);
            if (!is_new) continue;
            nlohmann::json entry{{"bytes", use.bytes}};
            if (use.tile.first >= 0) entry["tile"] = use.tile;
            if (use.found_in && use.mode != Mode::write) entry["gpu"] = *use.found_in;
            data.push_back(json_line(entry));
        }
        tasks.push_back(json_line(task));
    }
    return fmt::format("{{\"format\": 1,\n\"data\": [\n{}],\n\"tasks\": [\n{}]{}}}\n",
                       fmt::join(data, ",\n"), fmt::join(tasks, ",\n"),
                       timeline.models.empty() ? "" : measured_text(timeline, in_order));
}

}  // namespace inlay
