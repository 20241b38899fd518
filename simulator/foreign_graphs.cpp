#include "simulator/foreign_graphs.hpp"

#include <charconv>
#include <iterator>
#include <sstream>

#include "runtime/trace/json_file.hpp"

#ifdef INLAY_WITH_GRAPHVIZ
#include <cgraph.h>
#endif

namespace inlay::simulator {
namespace {

/// Tasks that name each other, in any order.
class NamedTasks {
public:
    /// The reference holds until the next is added.
    StoredTask& add(const std::string& name, StoredTask task) {
        require(places_.try_emplace(name, std::ssize(tasks_)).second, "there are two tasks '{}'",
                name);
        task.name = name;
        return tasks_.emplace_back(std::move(task));
    }
    [[nodiscard]] StoredTask& operator[](const std::string& name) { return tasks_[place_of(name)]; }
    void add_edge(const std::string& from, const std::string& to) { edges_.emplace_back(from, to); }

    StoredGraph sorted(bool has_priorities) && {
        std::vector<std::set<Index>> earlier(tasks_.size());
        for (const auto& [from, to] : edges_) earlier[place_of(to)].insert(place_of(from));
        StoredGraph graph;
        std::vector<Index> new_places(tasks_.size());
        for (const Index place : order_of(earlier)) {
            new_places[place] = std::ssize(graph.tasks);
            StoredTask& task = graph.tasks.emplace_back(std::move(tasks_[place]));
            for (const Index other : earlier[place]) task.after.push_back(new_places[other]);
        }
        if (!has_priorities) rank_by_longest_path(graph.tasks);
        return graph;
    }

private:
    [[nodiscard]] Index place_of(const std::string& name) const {
        require(places_.contains(name), "there is no task '{}'", name);
        return places_.at(name);
    }

    /// Breadth first, so that a window of it holds as much as can run together.
    [[nodiscard]] std::vector<Index> order_of(const std::vector<std::set<Index>>& earlier) const {
        std::vector<std::vector<Index>> later(earlier.size());
        std::vector<std::size_t> unmet;
        std::vector<Index> order;
        for (Index task = 0; task < std::ssize(earlier); ++task) {
            for (const Index other : earlier[task]) later[other].push_back(task);
            if (unmet.emplace_back(earlier[task].size()) == 0) order.push_back(task);
        }
        for (std::size_t next = 0; next < order.size(); ++next) {
            for (const Index task : later[order[next]]) {
                if (--unmet[task] == 0) order.push_back(task);
            }
        }
        if (order.size() == earlier.size()) return order;
        // Going back through tasks that never came free must come round to one of them.
        const auto is_stuck = [&](Index task) { return unmet[task] > 0; };
        Index task = std::ranges::max_element(unmet) - unmet.begin();
        for (std::set<Index> seen; seen.insert(task).second;)
            task = *std::ranges::find_if(earlier[task], is_stuck);
        fail(Fault::invalid_argument, "it has a cycle through the task '{}'", tasks_[task].name);
    }

    static void rank_by_longest_path(std::vector<StoredTask>& tasks) {
        constexpr double flops_of_a_core = 5e10;
        constexpr double levels = 1 << 29;
        std::vector<double> paths(tasks.size());
        double longest = std::numeric_limits<double>::min();
        for (std::size_t place = tasks.size(); place-- > 0;) {
            const StoredTask& task = tasks[place];
            paths[place] += task.seconds_on_core || task.seconds_on_gpu
                                ? std::min(task.seconds_on_core.value_or(HUGE_VAL),
                                           task.seconds_on_gpu.value_or(HUGE_VAL))
                                : task.work.cost.flops / flops_of_a_core;
            for (const Index other : task.after)
                paths[other] = std::max(paths[other], paths[place]);
            longest = std::max(longest, paths[place]);
        }
        for (std::size_t place = 0; place < tasks.size(); ++place)
            tasks[place].work.priority = int(paths[place] / longest * levels);
    }

    std::vector<StoredTask> tasks_;
    std::map<std::string, Index> places_;
    std::vector<std::pair<std::string, std::string>> edges_;
};

double number_in(std::string_view text, const std::string& what, double least, double most) {
    double number = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    require(error == std::errc{} && end == text.end() && number >= least && number <= most,
            "{} is '{:.40}', and must be a number from {:g} to {:g}", what, text, least, most);
    return number;
}

Index count_in(std::string_view text, const std::string& what) {
    const double number = number_in(text, what, 0, StoredGraph::most_tasks);
    require(number == std::floor(number), "{} is '{:.40}', and must be a whole number", what, text);
    return Index(number);
}

StoredTask for_a_core(const std::string& kind, double seconds) {
    return {.kind = kind, .work = {}, .seconds_on_core = seconds};
}

/// The files of a workflow, as data.
class WorkflowFiles {
public:
    void add(const std::string& name, const nlohmann::json& entry) {
        require(entry.contains("sizeInBytes"), "the file '{}' has no 'sizeInBytes'", name);
        const double bytes = number_at(entry, "sizeInBytes", 0.0, 0, StoredGraph::largest_data);
        files_.try_emplace(name, Work::Use{std::ssize(files_), std::size_t(bytes)});
    }
    void use(StoredTask& task, const std::string& name, Mode mode) const {
        require(files_.contains(name), "there is no file '{}'", name);
        task.work.uses.emplace_back(files_.at(name)).mode = mode;
    }

private:
    std::map<std::string, Work::Use> files_;
};

void add_relatives(NamedTasks& tasks, const std::string& name, const nlohmann::json& entry) {
    for (const auto& parent : entry.value("parents", nlohmann::json::array()))
        tasks.add_edge(parent, name);
    for (const auto& child : entry.value("children", nlohmann::json::array()))
        tasks.add_edge(name, child);
}

double runtime_of(const nlohmann::json& entry) {
    require(entry.contains("runtimeInSeconds"), "it has no 'runtimeInSeconds'");
    return number_at(entry, "runtimeInSeconds", 0.0, 0, StoredGraph::most_seconds);
}

/// Version 1.4 has all of a task in one entry.
StoredGraph read_flat_workflow(const nlohmann::json& workflow) {
    NamedTasks tasks;
    WorkflowFiles files;
    for_each_entry(workflow, "tasks", [&](const nlohmann::json& entry, Index /*number*/) {
        const std::string name = entry.at("name");
        StoredTask& task =
            tasks.add(name, for_a_core(entry.value("category", "task"), runtime_of(entry)));
        add_relatives(tasks, name, entry);
        for (const auto& file : entry.value("files", nlohmann::json::array())) {
            const std::string link = file.at("link");
            require(link == "input" || link == "output",
                    "a file's 'link' is '{:.40}', and must be input or output", link);
            files.add(file.at("name"), file);
            files.use(task, file.at("name"), link == "input" ? Mode::read : Mode::write);
        }
    });
    return std::move(tasks).sorted(false);
}

}  // namespace

StoredGraph read_workflow(const nlohmann::json& workflow) {
    if (!workflow.contains("specification")) return read_flat_workflow(workflow);
    require(workflow.contains("execution"), "it has no 'execution', and so no times");
    const nlohmann::json& specification = workflow["specification"];
    std::map<std::string, double> seconds;
    for_each_entry(workflow["execution"], "tasks",
                   [&](const nlohmann::json& entry, Index /*number*/) {
                       seconds[entry.at("id")] = runtime_of(entry);
                   });
    WorkflowFiles files;
    if (specification.contains("files")) {
        for_each_entry(specification, "files", [&](const nlohmann::json& entry, Index /*number*/) {
            files.add(entry.at("id"), entry);
        });
    }
    NamedTasks tasks;
    for_each_entry(specification, "tasks", [&](const nlohmann::json& entry, Index /*number*/) {
        const std::string id = entry.at("id");
        require(seconds.contains(id), "'execution' has no time for the task '{}'", id);
        StoredTask& task = tasks.add(id, for_a_core(entry.value("name", id), seconds[id]));
        add_relatives(tasks, id, entry);
        for (const auto& [key, mode] :
             {std::pair{"inputFiles", Mode::read}, {"outputFiles", Mode::write}}) {
            for (const auto& file : entry.value(key, nlohmann::json::array()))
                files.use(task, file, mode);
        }
    });
    return std::move(tasks).sorted(false);
}

// The first line has the number of tasks, less the entry and the exit. Each other has a task's
// number, its time, the number of its predecessors, and those.
StoredGraph read_standard_task_graph(const std::string& text) {
    NamedTasks tasks;
    std::optional<Index> expected;
    Index found = 0;
    std::istringstream lines(text);
    std::string line;
    for (Index number = 1; std::getline(lines, line); ++number) {
        std::istringstream content(line.substr(0, line.find('#')));
        const std::vector<std::string> words(std::istream_iterator<std::string>(content), {});
        if (words.empty()) continue;
        try {
            if (!expected) {
                require(words.size() == 1, "it must have only the number of tasks");
                expected = count_in(words[0], "the number of tasks") + 2;
                continue;
            }
            require(words.size() >= 3,
                    "it must have a task's number, its time and the number of its predecessors");
            const std::string name = std::to_string(count_in(words[0], "the task's number"));
            tasks.add(name, for_a_core("task", number_in(words[1], "the time", 0,
                                                         StoredGraph::most_seconds)));
            const Index count = count_in(words[2], "the number of predecessors");
            require(count == std::ssize(words) - 3, "it promises {} predecessors, and has {}",
                    count, words.size() - 3);
            for (const std::string& word : std::span(words).subspan(3))
                tasks.add_edge(std::to_string(count_in(word, "a predecessor")), name);
            ++found;
        } catch (const Error& error) {
            fail(Fault::io, "line {}: {}", number, error.what());
        }
    }
    require(found == expected.value_or(0),
            "it promises {} tasks with its entry and its exit, and has {}", expected.value_or(0),
            found);
    return std::move(tasks).sorted(false);
}

#ifdef INLAY_WITH_GRAPHVIZ
namespace {

std::string_view attribute(void* object, std::string key) {
    const char* const value = agget(object, key.data());
    return value == nullptr ? "" : value;
}

std::optional<double> number_of(void* object, const char* key, const std::string& owner,
                                double least, double most) {
    const std::string_view text = attribute(object, key);
    if (text.empty()) return {};
    return number_in(text, fmt::format("'{}' of {}", key, owner), least, most);
}

/// Graphviz reports to a function that has no context.
std::unique_ptr<Agraph_t, int (*)(Agraph_t*)> parse_graphviz(std::string text) {
    static std::string complaint;
    complaint.clear();
    agseterrf([](char* words) {
        complaint += words;
        return 0;
    });
    agreadline(1);
    const std::unique_ptr<FILE, int (*)(FILE*)> file(fmemopen(text.data(), text.size(), "r"),
                                                     fclose);
    if (!file) throw std::bad_alloc();
    std::unique_ptr<Agraph_t, int (*)(Agraph_t*)> graph(agread(file.get(), nullptr), agclose);
    int count = 1;
    while (Agraph_t* const further = graph ? agread(file.get(), nullptr) : nullptr) {
        agclose(further);
        ++count;
    }
    // It only warns where it splits a number such as 1e-3 in two.
    require(graph && complaint.empty(), "Graphviz says: {}",
            complaint.empty() ? "it has no graph" : complaint.substr(0, complaint.find('\n')));
    require(count == 1, "it has {} graphs, and must have one", count);
    require(agisdirected(graph.get()) != 0, "it must be a digraph");
    return graph;
}

}  // namespace

// DAGGEN writes both a node's flops and an edge's bytes as `size`.
StoredGraph read_graphviz(const std::string& text) {
    const auto graph = parse_graphviz(text);
    NamedTasks tasks;
    bool has_priorities = false;
    for (Agnode_t* node = agfstnode(graph.get()); node != nullptr;
         node = agnxtnode(graph.get(), node)) {
        const std::string name = agnameof(node);
        const std::string owner = fmt::format("the node '{}'", name);
        const std::string_view kind = attribute(node, "kind");
        StoredTask& task = tasks.add(name, {std::string(kind.empty() ? "task" : kind), {}});
        task.seconds_on_core = number_of(node, "core", owner, 0, StoredGraph::most_seconds);
        task.seconds_on_gpu = number_of(node, "gpu", owner, 0, StoredGraph::most_seconds);
        const auto flops =
            number_of(node, attribute(node, "flops").empty() ? "size" : "flops", owner, 0, 1e18);
        require(flops || task.seconds_on_core || task.seconds_on_gpu,
                "{} has none of 'core', 'gpu' and 'flops'", owner);
        task.work.cost.flops = flops.value_or(0);
        const auto priority = number_of(node, "priority", owner, -(1 << 30), 1 << 30);
        task.work.priority = int(priority.value_or(0));
        has_priorities = has_priorities || priority;
    }
    Index data = 0;
    for (Agnode_t* node = agfstnode(graph.get()); node != nullptr;
         node = agnxtnode(graph.get(), node)) {
        for (Agedge_t* edge = agfstout(graph.get(), node); edge != nullptr;
             edge = agnxtout(graph.get(), edge)) {
            const std::string from = agnameof(node);
            const std::string to = agnameof(aghead(edge));
            tasks.add_edge(from, to);
            const auto bytes =
                std::size_t(number_of(edge, attribute(edge, "bytes").empty() ? "size" : "bytes",
                                      fmt::format("the edge '{}' -> '{}'", from, to), 0,
                                      StoredGraph::largest_data)
                                .value_or(0));
            if (bytes == 0) continue;
            tasks[from].work.uses.push_back({.data = data, .bytes = bytes, .mode = Mode::write});
            tasks[to].work.uses.push_back({.data = data++, .bytes = bytes});
        }
    }
    return std::move(tasks).sorted(has_priorities);
}
#else
StoredGraph read_graphviz(const std::string& /*text*/) {
    fail(Fault::io,
         "this Inlay was built without Graphviz (libgraphviz-dev), which `./run simulator` adds");
}
#endif

}  // namespace inlay::simulator
