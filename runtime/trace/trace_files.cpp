#include "runtime/trace/trace_files.hpp"

#include <cmath>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "perfmodels/atomic_file.hpp"
#include "runtime/base/error.hpp"
#include "runtime/base/json_text.hpp"
#include "runtime/trace/diagnosis.hpp"
#include "runtime/trace/graph_file.hpp"
#include "runtime/trace/svg.hpp"

namespace inlay {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Timeline::Run, id, kind, tile_row, tile_col, predecessors,
                                   reads_a_message, worker, ready, taken, start, end, flops,
                                   predicted)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Timeline::Transfer, route, start, end, bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Timeline::Wait, id, predecessors)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Timeline::Mark, name, time, is_counter, value)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Timeline, workers, devices, runs, transfers, waits, marks)

namespace {

using Ranks = std::vector<Timeline>;

std::string label_of(const Timeline::Run& run) {
    return run.tile_row < 0 ? run.kind
                            : fmt::format("{} ({}, {})", run.kind, run.tile_row, run.tile_col);
}

/// The workers, then each route of transfers.
std::vector<std::string> lanes_of(const Timeline& timeline) {
    std::set<std::string> routes;
    for (const Timeline::Transfer& transfer : timeline.transfers) routes.insert(transfer.route);
    std::vector<std::string> lanes = timeline.workers;
    lanes.insert(lanes.end(), routes.begin(), routes.end());
    return lanes;
}

int place_of(const std::vector<std::string>& names, const std::string& name) {
    return int(std::find(names.begin(), names.end(), name) - names.begin());
}

/// Those with the most time first.
std::vector<std::string> kinds_of(const Ranks& ranks) {
    std::map<std::string, double> seconds;
    for (const Timeline& timeline : ranks) {
        for (const Timeline::Run& run : timeline.runs) seconds[run.kind] += run.end - run.start;
    }
    std::vector<std::string> kinds;
    kinds.reserve(seconds.size());
    for (const auto& [kind, total] : seconds) kinds.push_back(kind);
    std::sort(kinds.begin(), kinds.end(),
              [&](const auto& a, const auto& b) { return seconds[a] > seconds[b]; });
    return kinds;
}

std::string chrome_trace(const Ranks& ranks) {
    nlohmann::json events = nlohmann::json::array();
    nlohmann::json diagnoses = nlohmann::json::array();
    for (int rank = 0; rank < std::ssize(ranks); ++rank) {
        const Diagnosis diagnosis(ranks[rank]);
        diagnoses.push_back(diagnosis);
        const std::vector<std::string> lanes = lanes_of(ranks[rank]);
        const auto name = [&](const char* what, int lane, const std::string& text) {
            events.push_back({{"ph", "M"},
                              {"name", what},
                              {"pid", rank},
                              {"tid", lane},
                              {"args", {{"name", text}}}});
        };
        const auto span = [&](const std::string& text, int lane, double start, double end,
                              nlohmann::json details) {
            events.push_back({{"ph", "X"},
                              {"name", text},
                              {"pid", rank},
                              {"tid", lane},
                              {"ts", 1e6 * start},
                              {"dur", 1e6 * (end - start)},
                              {"args", std::move(details)}});
        };
        name("process_name", 0, fmt::format("rank {}", rank));
        for (int lane = 0; lane < std::ssize(lanes); ++lane) name("thread_name", lane, lanes[lane]);
        for (const Timeline::Run& run : ranks[rank].runs) {
            span(run.kind, run.worker, run.start, run.end,
                 {{"id", run.id},
                  {"tile", {run.tile_row, run.tile_col}},
                  {"flops", run.flops},
                  {"critical", diagnosis.is_critical(run)},
                  {"predicted_us", 1e6 * run.predicted}});
        }
        for (const auto& [route, start, end, bytes] : ranks[rank].transfers)
            span("transfer", place_of(lanes, route), start, end, {{"bytes", bytes}});
        for (const auto& [text, time, is_counter, value] : ranks[rank].marks) {
            events.push_back(
                {{"ph", "i"}, {"s", "p"}, {"name", text}, {"pid", rank}, {"ts", 1e6 * time}});
            if (is_counter) events.back().update({{"ph", "C"}, {"args", {{"value", value}}}});
        }
    }
    return json_line({{"format", TraceFiles::format},
                      {"traceEvents", events},
                      {"diagnosis", diagnoses}}) +
           "\n";
}

std::string gantt_chart(const Ranks& ranks) {
    constexpr double left = 170;
    constexpr double width = 1000;
    constexpr double pitch = 18;
    constexpr int legend_columns = 7;
    constexpr const char* grey = "#777777";
    std::vector<std::string> kinds = kinds_of(ranks);
    double length = 1e-6;
    double lane_count = 0;
    bool any_transfer = false;
    for (const Timeline& timeline : ranks) {
        lane_count += double(lanes_of(timeline).size());
        any_transfer = any_transfer || !timeline.transfers.empty();
        for (const Timeline::Run& run : timeline.runs) length = std::max(length, run.end);
    }
    const double axis = 10 + lane_count * pitch;
    const Index full_legend_rows = std::ssize(kinds) / legend_columns;
    Svg svg(left + width + 260, axis + 60 + pitch * double(full_legend_rows + 1));
    svg.text(left, axis + 42 + pitch * double(full_legend_rows + 1),
             "The critical path is underlined. At the right: the share of the time spent waiting "
             "for tasks, for data and for messages.");
    double step = std::pow(10, std::floor(std::log10(length / 2)));
    if (length / step > 10) step *= 2;
    for (int tick = 0; tick * step <= length; ++tick) {
        svg.box(left + tick * step / length * width, 6, 1, axis - 2, "#dddddd");
        svg.text(left + tick * step / length * width, axis + 18,
                 fmt::format("{:g} ms", 1e3 * tick * step), "middle");
    }
    double top = 10;
    for (int rank = 0; rank < std::ssize(ranks); ++rank) {
        const std::vector<std::string> lanes = lanes_of(ranks[rank]);
        const auto bar = [&](int lane, double start, double end, const std::string& fill) {
            const double extent = (std::min(end, length) - start) / length * width;
            svg.box(left + start / length * width, top + lane * pitch,
                    extent > 3 ? extent - 0.5 : std::max(extent, 0.3), pitch - 3, fill);
        };
        for (int lane = 0; lane < std::ssize(lanes); ++lane) {
            svg.text(left - 6, top + lane * pitch + 12,
                     ranks.size() > 1 ? fmt::format("rank {}, {}", rank, lanes[lane]) : lanes[lane],
                     "end");
        }
        const Diagnosis diagnosis(ranks[rank]);
        for (const Timeline::Run& run : ranks[rank].runs) {
            bar(run.worker, run.start, run.end, Svg::colour_of(run.kind));
            if (!diagnosis.is_critical(run)) continue;
            svg.box(left + run.start / length * width, top + (run.worker + 1) * pitch - 3,
                    std::max(0.3, (run.end - run.start) / length * width), 2, "black");
        }
        for (const auto& [device, idle] : diagnosis.idle) {
            svg.text(left + width + 10, top + place_of(ranks[rank].devices, device) * pitch + 12,
                     fmt::format("{}: {:.0f}%, {:.0f}%, {:.0f}%", device, 100 * idle.tasks / length,
                                 100 * idle.data / length, 100 * idle.messages / length));
        }
        for (const Timeline::Mark& mark : ranks[rank].marks) {
            if (!mark.is_counter)
                svg.box(left + std::min(mark.time / length, 1.0) * width, top - 6, 2, 6, "red",
                        mark.name);
        }
        for (const auto& transfer : ranks[rank].transfers)
            bar(place_of(lanes, transfer.route), transfer.start, transfer.end, grey);
        top += double(lanes.size()) * pitch;
    }
    for (int i = 0; i < std::ssize(kinds) + (any_transfer ? 1 : 0); ++i) {
        const int line = i / legend_columns;
        const double x = left + i % legend_columns * width / legend_columns;
        svg.box(x, axis + 32 + line * pitch, 12, 12,
                i < std::ssize(kinds) ? Svg::colour_of(kinds[i]) : grey);
        svg.text(x + 17, axis + 42 + line * pitch, i < std::ssize(kinds) ? kinds[i] : "transfer");
    }
    return svg.finished();
}

std::string graphviz(const Ranks& ranks) {
    std::string text = fmt::format(
        "// Inlay's task graph, format {}\ndigraph {{\nnode [shape=box, style=filled, "
        "fontcolor=white];\n",
        TraceFiles::format);
    for (int rank = 0; rank < std::ssize(ranks); ++rank) {
        text += fmt::format("subgraph cluster_{0} {{\nlabel=\"rank {0}\";\n", rank);
        std::set<Index> recorded;
        for (const Timeline::Run& run : ranks[rank].runs) recorded.insert(run.id);
        for (const Timeline::Wait& wait : ranks[rank].waits) recorded.insert(wait.id);
        const auto add_node = [&](Index id, const std::string& label, const std::string& fill,
                                  const std::vector<Index>& predecessors) {
            text += fmt::format("r{}_{} [label={}, fillcolor=\"{}\"];\n", rank, id,
                                json_line(label), fill);
            for (const Index earlier : predecessors) {
                if (recorded.contains(earlier))
                    text += fmt::format("r{0}_{1} -> r{0}_{2};\n", rank, earlier, id);
            }
        };
        for (const Timeline::Run& run : ranks[rank].runs)
            add_node(run.id, label_of(run), Svg::colour_of(run.kind), run.predecessors);
        // A wait after the last task orders nothing.
        std::set<Index> followed;
        for (const Timeline::Run& run : ranks[rank].runs)
            followed.insert(run.predecessors.begin(), run.predecessors.end());
        for (const Timeline::Wait& wait : ranks[rank].waits) {
            if (!followed.empty() && wait.id <= *followed.rbegin())
                add_node(wait.id, "wait", "black", wait.predecessors);
        }
        text += "}\n";
    }
    return text + "}\n";
}

}  // namespace

void TraceFiles::check(int ranks) const {
    require(ranks == 1 || !dag.ends_with(".json"),
            "the graph {} is for the simulator, and must be recorded on one rank", dag);
    require(trace.empty() || trace.ends_with(".json") || trace.ends_with(".svg"),
            "the trace {} must end in .json or .svg", trace);
    require(trace.empty() || trace != dag, "the trace and the graph cannot both be {}", trace);
    for (const std::string& file : {trace, dag}) {
        if (!file.empty()) require_writable(file);
    }
}

void TraceFiles::write(const Timeline& mine, const Communicator& ranks) const {
    const std::vector<std::string> gathered = ranks.all_gather(json_line(mine));
    if (ranks.rank() != 0) return;
    Ranks all;
    for (const std::string& text : gathered) all.push_back(nlohmann::json::parse(text));
    if (!trace.empty())
        replace_file(trace, trace.ends_with(".svg") ? gantt_chart(all) : chrome_trace(all));
    if (!dag.empty())
        replace_file(dag, dag.ends_with(".json") ? graph_file_text(mine) : graphviz(all));
}

}  // namespace inlay
