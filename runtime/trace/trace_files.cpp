#include "runtime/trace/trace_files.hpp"

#include <algorithm>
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
    double seconds = 1e-6;
    SvgChart::Scale rows{
        "The critical path is underlined. At the right: the share of the time spent waiting for "
        "tasks, for data and for messages."};
    for (int rank = 0; rank < std::ssize(ranks); ++rank) {
        for (const std::string& lane : lanes_of(ranks[rank]))
            rows.names.push_back(ranks.size() > 1 ? fmt::format("rank {}, {}", rank, lane) : lane);
        for (const Timeline::Run& run : ranks[rank].runs) seconds = std::max(seconds, run.end);
    }
    SvgChart chart(1000, {"seconds", seconds}, rows);
    for (double first_row = 0; const Timeline& timeline : ranks) {
        const Diagnosis diagnosis(timeline);
        for (const Timeline::Run& run : timeline.runs) {
            const double row = first_row + run.worker;
            chart.bar(row, run.start, run.end, chart.legend(run.kind, colour_of(run.kind)));
            if (diagnosis.is_critical(run)) chart.bar(row + 0.45, run.start, run.end, "black", 0.1);
        }
        const std::vector<std::string> lanes = lanes_of(timeline);
        for (const auto& [route, start, end, bytes] : timeline.transfers) {
            chart.bar(first_row + place_of(lanes, route), start, std::min(end, seconds),
                      chart.legend("transfer", "#777777"));
        }
        for (const auto& [device, idle] : diagnosis.idle) {
            chart.label(
                {seconds, first_row + place_of(timeline.devices, device)},
                fmt::format("{}: {:.0f}%, {:.0f}%, {:.0f}%", device, 100 * idle.tasks / seconds,
                            100 * idle.data / seconds, 100 * idle.messages / seconds));
        }
        for (const auto& [name, time, is_counter, value] : timeline.marks) {
            if (!is_counter) chart.dot({std::min(time, seconds), first_row - 0.5}, "red", name);
        }
        first_row += double(lanes.size());
    }
    return chart.finished();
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
            add_node(run.id, label_of(run), colour_of(run.kind), run.predecessors);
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
    require(ranks == 1 || !dag.ends_with(".json"), "the graph {} must be recorded on one rank",
            dag);
    require(trace.empty() || trace.ends_with(".json") || trace.ends_with(".svg"),
            "the trace {} must end in .json or .svg", trace);
    require_writable({trace, dag});
}

void TraceFiles::write(const Timeline& mine, const Communicator& ranks) const {
    const std::vector<std::string> gathered = ranks.all_gather(json_line(mine));
    if (ranks.rank() != 0) return;
    Ranks all;
    for (const std::string& text : gathered) all.push_back(nlohmann::json::parse(text));
    all.front() = mine;  // with all that a graph's file needs
    write(all);
}

void TraceFiles::write(const Ranks& of_all_ranks) const {
    if (!trace.empty())
        replace_file(trace, trace.ends_with(".svg") ? gantt_chart(of_all_ranks)
                                                    : chrome_trace(of_all_ranks));
    if (!dag.empty())
        replace_file(dag, dag.ends_with(".json") ? graph_file_text(of_all_ranks.front())
                                                 : graphviz(of_all_ranks));
}

}  // namespace inlay
