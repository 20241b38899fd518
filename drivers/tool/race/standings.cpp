#include "drivers/tool/race/standings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>

#include "runtime/machine/host_memory.hpp"
#include "runtime/trace/svg.hpp"

namespace inlay::bench {
namespace {

/// What a race may sweep.
using Swept = Index Placing::*;

bool is_swept(const Standings& entrants, Swept what) {
    return std::ranges::count(entrants, entrants.front().*what, what) < std::ssize(entrants);
}

std::string setting_of(const Placing& entrant, Swept what) {
    const Index value = entrant.*what;
    if (value == 0) return "auto";
    return what == &Placing::gpu_memory ? format_bytes(double(value)) : std::to_string(value);
}

/// The policy, with whatever else but the tiles and `axis` sets it apart from the others.
std::string name_of(const Placing& entrant, const Standings& entrants, Swept axis = nullptr) {
    std::string name = entrant.policy;
    for (const std::string& option : entrant.swept) name += ", " + option;
    if (axis != &Placing::n && is_swept(entrants, &Placing::n))
        name += ", N " + setting_of(entrant, &Placing::n);
    if (axis != &Placing::gpu_memory && is_swept(entrants, &Placing::gpu_memory))
        name += ", " + setting_of(entrant, &Placing::gpu_memory);
    return name;
}

double fastest_of(const Standings& entrants) {
    double fastest = 0;
    for (const Placing& entrant : entrants) fastest = std::max(fastest, entrant.runs.back());
    return fastest;
}

/// A spreadsheet would run a cell that starts like a formula.
std::string csv_text(const std::string& text) {
    std::string cell = text.find_first_of("=+-@\t\r") == 0 ? "\"'" : "\"";
    for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
    return cell + '"';
}

std::string bar_chart(const Standings& entrants, const std::string& title) {
    SvgChart::Scale rows{title};
    for (const Placing& entrant : entrants)
        rows.names.push_back(name_of(entrant, entrants) + ", NB " +
                             setting_of(entrant, &Placing::nb));
    SvgChart chart(560, {"Gflop/s", fastest_of(entrants)}, rows);
    for (double row = 0; const Placing& entrant : entrants) {
        const double median = entrant.gflops;
        const std::vector<double>& runs = entrant.runs;
        chart.bar(row, 0, median, SvgChart::usual_colour);
        chart.bar(row, runs.front(), runs.back(), "black", 0.1);
        chart.label({runs.back(), row++}, fmt::format("{:.1f}", median));
    }
    return chart.finished();
}

/// The swept values stand at equal distances, as they are often powers of two.
std::string line_chart(const Standings& entrants, const std::string& title, Swept axis) {
    std::map<Index, std::string> swept;
    std::map<std::string, std::map<Index, const Placing*>> lines;
    for (const Placing& entrant : entrants) {
        const Index value = entrant.*axis;
        swept[value] = setting_of(entrant, axis);
        const std::string tiles = is_swept(entrants, &Placing::asked_nb)
                                      ? ", NB " + setting_of(entrant, &Placing::nb)
                                      : "";
        lines[name_of(entrant, entrants, axis) + tiles][value] = &entrant;
    }
    SvgChart::Scale columns{axis == &Placing::n ? "N" : "memory of each GPU"};
    for (const auto& [value, name] : swept) columns.names.push_back(name);
    SvgChart chart(560, columns, {title, fastest_of(entrants)});
    for (const auto& [name, points] : lines) {
        const std::string colour = chart.legend(name);
        std::vector<SvgChart::Point> medians;
        for (const auto& [value, entrant] : points) {
            const auto column = double(std::distance(swept.begin(), swept.find(value)));
            const std::vector<double>& runs = entrant->runs;
            chart.dot(medians.emplace_back(column, entrant->gflops), colour, name);
            chart.line({{column, runs.front()}, {column, runs.back()}}, colour);
        }
        chart.line(medians, colour);
    }
    return chart.finished();
}

}  // namespace

void print_standings(const Standings& entrants) {
    constexpr const char* columns = "{:<{}}{:>6}{:>10}{:>8}{:>11}{:>10}{:>12}{:>9}{:>8}  {}\n";
    std::size_t width = 8;
    for (const Placing& entrant : entrants)
        width = std::max(width, name_of(entrant, entrants).size());
    const auto percent = [](double share) { return fmt::format("{:.1f}%", 100 * share); };
    fmt::print(columns, "policy", width, "NB", "Gflop/s", "spread", "core idle", "GPU idle",
               "moved", "us/task", "/bound", "check");
    for (const Placing& entrant : entrants) {
        const auto per_task = entrant.scheduling_seconds_per_task;
        fmt::print(columns, name_of(entrant, entrants), width, setting_of(entrant, &Placing::nb),
                   fmt::format("{:.1f}", entrant.gflops), percent(entrant.spread),
                   percent(entrant.mean_idle(false)), percent(entrant.mean_idle(true)),
                   format_bytes(entrant.bytes_moved),
                   per_task ? fmt::format("{:.1f}", 1e6 * *per_task) : "-",
                   fmt::format("{:.3f}", entrant.over_bound()),
                   !entrant.passed   ? "simulated"
                   : *entrant.passed ? "passed"
                                     : "FAILED");
    }
}

std::string standings_as_csv(const Standings& entrants) {
    std::string text =
        "policy,swept,n,nb,gpu_memory,gflops,least_gflops,most_gflops,seconds,over_bound,"
        "core_idle,gpu_idle,bytes_moved,evictions,passed\n";
    for (const Placing& entrant : entrants) {
        Index evictions = 0;
        for (const auto& [gpu, count] : entrant.evictions) evictions += count;
        text +=
            fmt::format("{},{},{},{},{},{},{},{},{},{},{},{},{},{},{}\n", csv_text(entrant.policy),
                        csv_text(fmt::to_string(fmt::join(entrant.swept, " "))), entrant.n,
                        entrant.nb, entrant.gpu_memory, entrant.gflops, entrant.runs.front(),
                        entrant.runs.back(), entrant.seconds, entrant.over_bound(),
                        entrant.mean_idle(false), entrant.mean_idle(true), entrant.bytes_moved,
                        evictions, entrant.passed ? fmt::to_string(*entrant.passed) : "");
    }
    return text;
}

std::string standings_as_chart(const Standings& entrants, const std::string& title) {
    for (const Swept axis : {Swept{&Placing::n}, &Placing::gpu_memory}) {
        if (is_swept(entrants, axis)) return line_chart(entrants, title, axis);
    }
    return bar_chart(entrants, title);
}

}  // namespace inlay::bench
