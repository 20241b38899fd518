#include "runtime/trace/graph_file.hpp"

#include "runtime/base/json_text.hpp"
#include "runtime/trace/json_file.hpp"

namespace inlay {
namespace {

constexpr std::array<const char*, 3> mode_keys{"read", "write", "readwrite"};  // in Mode's order

Work::Use read_data(const nlohmann::json& entry, Index number) {
    require_keys_among(entry, {"bytes", "tile"});
    require(entry.contains("bytes"), "it has no 'bytes'");
    const Work::Use data{number, number_at<std::size_t>(entry, "bytes", 0, 1, 1e11),
                         entry.value("tile", Work::Use{}.tile)};
    require(!entry.contains("tile") || std::min(data.tile.first, data.tile.second) >= 0,
            "'tile' must be a row and a column, from 0");
    return data;
}

StoredTask read_task(const nlohmann::json& entry, const std::vector<Work::Use>& data) {
    require_keys_among(entry, {"kind", "flops", "bytes", "steps", "efficiency", "real_bytes", "gpu",
                               "priority", "urgent", "read", "write", "readwrite"});
    const Cost cost{number_at(entry, "flops", 0.0, 0, 1e18),
                    number_at(entry, "bytes", 0.0, 0, 1e15), number_at(entry, "steps", 0.0, 0, 1e9),
                    number_at(entry, "efficiency", 1.0, 1e-9, 1e3),
                    number_at(entry, "real_bytes", 8, 1, 16)};
    Work work{cost,
              entry.value("gpu", true),
              number_at(entry, "priority", 0, -(1 << 30), 1 << 30),
              entry.value("urgent", false),
              {}};
    for (std::size_t mode = 0; mode < mode_keys.size(); ++mode) {
        for (const auto& number : entry.value(mode_keys[mode], nlohmann::json::array())) {
            require(number.is_number_unsigned() && number < data.size(), "there is no data {:.40}",
                    number.dump());
            work.uses.push_back(data[number]);
            work.uses.back().mode = Mode(mode);
        }
    }
    return {entry.at("kind"), std::move(work)};
}

/// Calls `read(entry, number)` for each entry of a list, and names the entry in any error.
template <class Read>
void read_list(const nlohmann::json& document, const char* key, Read read) {
    require(document.contains(key) && document[key].is_array(), "it has no list '{}'", key);
    for (Index number = 0; const auto& entry : document[key]) {
        try {
            read(entry, number);
        } catch (const std::exception& error) {
            fail(Fault::io, "{}[{}]: {}", key, number, error.what());
        }
        ++number;
    }
}

}  // namespace

std::string graph_file_text(const Timeline& timeline) {
    std::map<Index, const Timeline::Run*> in_order;
    for (const Timeline::Run& run : timeline.runs) {
        if (run.work) in_order[run.id] = &run;
    }
    std::map<Index, std::size_t> numbers;
    std::vector<std::string> data;
    std::vector<std::string> tasks;
    for (const auto& [id, run] : in_order) {
        const auto& [cost, has_gpu_body, priority, urgent, uses] = *run->work;
        nlohmann::json task{
            {"kind", run->kind},   {"flops", cost.flops},           {"bytes", cost.bytes},
            {"steps", cost.steps}, {"efficiency", cost.efficiency}, {"real_bytes", cost.real_bytes},
            {"gpu", has_gpu_body}, {"priority", priority},          {"urgent", urgent}};
        for (const Work::Use& use : uses) {
            const auto [known, is_new] = numbers.try_emplace(use.data, data.size());
            task[mode_keys[int(use.mode)]].push_back(known->second);
            if (!is_new) continue;
            nlohmann::json entry{{"bytes", use.bytes}};
            if (use.tile.first >= 0) entry["tile"] = use.tile;
            data.push_back(json_line(entry));
        }
        tasks.push_back(json_line(task));
    }
    return fmt::format("{{\"format\": 1,\n\"data\": [\n{}],\n\"tasks\": [\n{}]}}\n",
                       fmt::join(data, ",\n"), fmt::join(tasks, ",\n"));
}

std::vector<StoredTask> read_graph_file(const std::string& path) {
    return read_json_file("graph", path, [](const nlohmann::json& document) {
        std::vector<Work::Use> data;
        std::vector<StoredTask> tasks;
        read_list(document, "data", [&](const auto& entry, Index number) {
            data.push_back(read_data(entry, number));
        });
        read_list(document, "tasks", [&](const auto& entry, Index /*number*/) {
            tasks.push_back(read_task(entry, data));
        });
        require(!tasks.empty(), "it has no tasks");
        return tasks;
    });
}

}  // namespace inlay
