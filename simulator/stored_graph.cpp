#include "simulator/stored_graph.hpp"

#include <filesystem>

#include "runtime/machine/host_memory.hpp"
#include "runtime/trace/graph_file.hpp"
#include "runtime/trace/json_file.hpp"
#include "simulator/foreign_graphs.hpp"

namespace inlay::simulator {
namespace {

Work::Use read_data(const nlohmann::json& entry, Index number) {
    require_keys_among(entry, {"bytes", "tile", "gpu"});
    require(entry.contains("bytes"), "it has no 'bytes'");
    Work::Use data{number, number_at<std::size_t>(entry, "bytes", 0, 1, StoredGraph::largest_data)};
    if (entry.contains("tile")) {
        const nlohmann::json& tile = entry["tile"];
        constexpr std::size_t most = std::size_t{1} << 50;
        require(tile.is_array() && tile.size() == 2 && is_a_place(tile[0], most) &&
                    is_a_place(tile[1], most),
                "'tile' must be a row and a column, as whole numbers from 0");
        tile.get_to(data.tile);
    }
    if (entry.contains("gpu")) data.found_in = number_at(entry, "gpu", 0, 0, 1 << 20);
    return data;
}

/// The entries of a list, each of which must be below `count`.
std::vector<Index> places_at(const nlohmann::json& entry, const char* key, std::size_t count,
                             const char* what) {
    std::vector<Index> places;
    for (const auto& number : entry.value(key, nlohmann::json::array())) {
        require(is_a_place(number, count), "there is no {} {:.40}", what, number.dump());
        places.push_back(number);
    }
    return places;
}

StoredTask read_task(const nlohmann::json& entry, Index number,
                     const std::vector<Work::Use>& data) {
    require_keys_among(
        entry, {"kind", "flops", "bytes", "steps", "efficiency", "real_bytes", "gpu", "core",
                "cores", "priority", "urgent", "read", "write", "readwrite", "after", "seconds"});
    const Cost cost{number_at(entry, "flops", 0.0, 0, 1e18),
                    number_at(entry, "bytes", 0.0, 0, 1e15), number_at(entry, "steps", 0.0, 0, 1e9),
                    number_at(entry, "efficiency", 1.0, 1e-9, 1e3),
                    number_at(entry, "real_bytes", 8, 1, 16)};
    StoredTask task{entry.at("kind"),
                    {cost,
                     entry.value("gpu", true),
                     number_at(entry, "priority", 0, -(1 << 30), 1 << 30),
                     entry.value("urgent", false),
                     {},
                     entry.value("core", true),
                     number_at(entry, "cores", 1, 1, 1 << 20)},
                    places_at(entry, "after", number, "earlier task")};
    for (std::size_t mode = 0; mode < mode_keys.size(); ++mode) {
        for (const Index place : places_at(entry, mode_keys[mode], data.size(), "data"))
            task.work.uses.emplace_back(data[place]).mode = Mode(mode);
    }
    if (!entry.contains("seconds")) return task;
    const nlohmann::json& seconds = entry["seconds"];
    require_keys_among(seconds, {"core", "gpu"});
    require(!seconds.empty(), "'seconds' has neither 'core' nor 'gpu'");
    const auto on = [&](const char* device) -> std::optional<double> {
        if (!seconds.contains(device)) return {};
        return number_at(seconds, device, 0.0, 0, StoredGraph::most_seconds);
    };
    task.seconds_on_core = on("core");
    task.seconds_on_gpu = on("gpu");
    return task;
}

void read_measured(const nlohmann::json& measured, StoredGraph& graph) {
    require_keys_among(measured, {"workers", "runs"});
    for_each_entry(measured, "workers", [&](const nlohmann::json& entry, Index /*number*/) {
        graph.workers.push_back({entry.at("device"), entry.at("model")});
    });
    require(measured.value("runs", nlohmann::json()).size() == graph.tasks.size(),
            "'measured' must have one of its 'runs' for each task: remove it from a graph that you "
            "have changed");
    for_each_entry(measured, "runs", [&](const nlohmann::json& entry, Index number) {
        const std::vector<double> run = entry;
        const auto is_a_time = [](double time) {
            return std::abs(time) <= StoredGraph::most_seconds;
        };
        require((run.size() == 3 || (run.size() == 4 && run[3] >= 0)) &&
                    is_a_place(entry[0], graph.workers.size()) && run[1] <= run[2] &&
                    std::ranges::all_of(run, is_a_time),
                "it must be a worker, a start, an end and perhaps a pause");
        graph.tasks[number].measured = {std::size_t(run[0]), run[1], run[2],
                                        run.size() == 4 ? std::optional(run[3]) : std::nullopt};
    });
}

StoredGraph read_own(const nlohmann::json& document) {
    require(has_format_1(document), "it must have \"format\": 1, or be a workflow of WfCommons");
    std::vector<Work::Use> data;
    StoredGraph graph;
    for_each_entry(document, "data", [&](const auto& entry, Index number) {
        data.push_back(read_data(entry, number));
    });
    for_each_entry(document, "tasks", [&](const auto& entry, Index number) {
        graph.tasks.push_back(read_task(entry, number, data));
    });
    if (document.contains("measured")) read_measured(document["measured"], graph);
    return graph;
}

StoredGraph read_any(const std::string& path) {
    std::ifstream file(path);
    std::error_code unknown;
    require(file.is_open() && !std::filesystem::is_directory(path, unknown),
            "there is no such file");
    const std::uintmax_t size = std::filesystem::file_size(path, unknown);
    require(unknown || size <= StoredGraph::most_bytes, "it is over {}",
            format_bytes(StoredGraph::most_bytes));
    std::string text(std::istreambuf_iterator<char>(file), {});
    if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
    std::string ending = std::filesystem::path(path).extension();
    for (char& letter : ending) letter = char(std::tolower(static_cast<unsigned char>(letter)));
    if (ending == ".dot" || ending == ".gv") return read_graphviz(text);
    if (ending == ".stg") return read_standard_task_graph(text);
    const auto document = parse_shallow(text);
    return document.contains("workflow") ? read_workflow(document["workflow"]) : read_own(document);
}

/// A task with a time runs only where it has one.
void fit_to_devices(StoredTask& task, Index place, int cores, int gpus) {
    const auto named = [&] {
        return task.name.empty() ? fmt::format("tasks[{}]", place)
                                 : fmt::format("the task '{}'", task.name);
    };
    const std::size_t inputs = task.work.uses.size() + task.after.size();
    if (inputs > StoredGraph::most_inputs)
        fail(Fault::io, "{} has {} operands and edges, and the most is {}", named(), inputs,
             StoredGraph::most_inputs);
    const bool only_gpu = task.seconds_on_gpu && !task.seconds_on_core;
    if (task.seconds_on_core && !task.seconds_on_gpu) task.work.has_gpu_body = false;
    if (only_gpu) task.work.may_use_cores = false;
    if (only_gpu && gpus == 0)
        fail(Fault::io, "{} has a time only for a GPU, and the machine has none", named());
    if (!task.work.has_gpu_body && cores == 0)
        fail(Fault::io, "{} can run only on a core, and the machine has none", named());
}

}  // namespace

StoredGraph StoredGraph::read(const std::string& path, int cores, int gpus) {
    try {
        StoredGraph graph = read_any(path);
        require(!graph.tasks.empty(), "it has no tasks");
        require(graph.tasks.size() <= most_tasks, "it has {} tasks, and the most is {}",
                graph.tasks.size(), most_tasks);
        for (Index place = 0; StoredTask & task : graph.tasks)
            fit_to_devices(task, place++, cores, gpus);
        return graph;
    } catch (const std::exception& error) {
        fail(Fault::io, "cannot read the graph {}: {}", path, error.what());
    }
}

}  // namespace inlay::simulator
