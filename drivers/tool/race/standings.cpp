#include "drivers/tool/race/standings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>

#include "drivers/common/analysis.hpp"
#include "runtime/machine/host_memory.hpp"
#include "runtime/trace/svg.hpp"

namespace inlay::bench {
namespace {

using nlohmann::json;

bool is_swept(const json& entrants, const char* key) {
    return std::any_of(entrants.begin(), entrants.end(),
                       [&](const json& entrant) { return entrant[key] != entrants[0][key]; });
}

std::string setting_of(const json& entrant, std::string_view key) {
    const Index value = entrant[std::string(key)];
    return value == 0 ? "auto" : key == "gpu_memory" ? format_bytes(value) : std::to_string(value);
}

/// The policy, with whatever else but the tiles and `axis` sets it apart from the others.
std::string name_of(const json& entrant, const json& entrants, std::string_view axis = "") {
    std::string name = entrant["policy"];
    for (const json& option : entrant["swept"]) name += ", " + option.get<std::string>();
    if (axis != "n" && is_swept(entrants, "n")) name += ", N " + setting_of(entrant, "n");
    if (axis != "gpu_memory" && is_swept(entrants, "gpu_memory"))
        name += ", " + setting_of(entrant, "gpu_memory");
    return name;
}

double fastest_of(const json& entrants) {
    double fastest = 0;
    for (const json& entrant : entrants)
        fastest = std::max<double>(fastest, entrant["runs"].back());
    return fastest;
}

/// A spreadsheet would run a cell that starts like a formula.
std::string csv_text(const std::string& text) {
    std::string cell = text.find_first_of("=+-@\t\r") == 0 ? "\"'" : "\"";
    for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
    return cell + '"';
}

std::string bar_chart(const json& entrants, const std::string& title) {
    SvgChart::Scale rows{title};
    for (const json& entrant : entrants)
        rows.names.push_back(name_of(entrant, entrants) + ", NB " + setting_of(entrant, "nb"));
    SvgChart chart(560, {"Gflop/s", fastest_of(entrants)}, rows);
    for (double row = 0; const json& entrant : entrants) {
        const double median = entrant["gflops"];
        const json& runs = entrant["runs"];
        chart.bar(row, 0, median, SvgChart::usual_colour);
        chart.bar(row, runs.front(), runs.back(), "black", 0.1);
        chart.label({runs.back(), row++}, fmt::format("{:.1f}", median));
    }
    return chart.finished();
}

/// The swept values stand at equal distances, as they are often powers of two.
std::string line_chart(const json& entrants, const std::string& title, std::string_view axis) {
    std::map<Index, std::string> swept;
    std::map<std::string, std::map<Index, const json*>> lines;
    for (const json& entrant : entrants) {
        const Index value = entrant[std::string(axis)];
        swept[value] = setting_of(entrant, axis);
        const std::string tiles =
            is_swept(entrants, "asked_nb") ? ", NB " + setting_of(entrant, "nb") : "";
        lines[name_of(entrant, entrants, axis) + tiles][value] = &entrant;
    }
    SvgChart::Scale columns{axis == "n" ? "N" : "memory of each GPU"};
    for (const auto& [value, name] : swept) columns.names.push_back(name);
    SvgChart chart(560, columns, {title, fastest_of(entrants)});
    for (const auto& [name, points] : lines) {
        const std::string colour = chart.legend(name);
        std::vector<SvgChart::Point> medians;
        for (const auto& [value, entrant] : points) {
            const auto column = double(std::distance(swept.begin(), swept.find(value)));
            const json& runs = (*entrant)["runs"];
            chart.dot(medians.emplace_back(column, (*entrant)["gflops"]), colour, name);
            chart.line({{column, runs.front()}, {column, runs.back()}}, colour);
        }
        chart.line(medians, colour);
    }
    return chart.finished();
}

}  // namespace

void print_standings(const json& entrants) {
    constexpr const char* columns = "{:<{}}{:>6}{:>10}{:>8}{:>11}{:>10}{:>12}{:>9}{:>8}  {}\n";
    std::size_t width = 8;
    for (const json& entrant : entrants) width = std::max(width, name_of(entrant, entrants).size());
    const auto percent = [](double share) { return fmt::format("{:.1f}%", 100 * share); };
    fmt::print(columns, "policy", width, "NB", "Gflop/s", "spread", "core idle", "GPU idle",
               "moved", "us/task", "/bound", "check");
    for (const json& entrant : entrants) {
        const bool real = entrant.contains("passed");
        fmt::print(columns, name_of(entrant, entrants), width, setting_of(entrant, "nb"),
                   fmt::format("{:.1f}", double(entrant["gflops"])), percent(entrant["spread"]),
                   percent(driver::mean_idle(entrant, false)),
                   percent(driver::mean_idle(entrant, true)), format_bytes(entrant["bytes_moved"]),
                   real
                       ? fmt::format("{:.1f}", 1e6 * double(entrant["scheduling_seconds_per_task"]))
                       : "-",
                   fmt::format("{:.3f}", driver::over_bound(entrant)),
                   !real               ? "simulated"
                   : entrant["passed"] ? "passed"
                                       : "FAILED");
    }
}

std::string standings_as_csv(const json& entrants) {
    std::string text =
        "policy,swept,n,nb,gpu_memory,gflops,least_gflops,most_gflops,seconds,over_bound,"
        "core_idle,gpu_idle,bytes_moved,evictions,passed\n";
    for (const json& entrant : entrants) {
        Index evictions = 0;
        for (const Index count : entrant["evictions"]) evictions += count;
        const std::vector<std::string> swept = entrant["swept"];
        const std::vector<double> numbers{entrant["n"],
                                          entrant["nb"],
                                          entrant["gpu_memory"],
                                          entrant["gflops"],
                                          entrant["runs"].front(),
                                          entrant["runs"].back(),
                                          entrant["seconds"],
                                          driver::over_bound(entrant),
                                          driver::mean_idle(entrant, false),
                                          driver::mean_idle(entrant, true),
                                          entrant["bytes_moved"],
                                          double(evictions)};
        text +=
            fmt::format("{},{},{},{}\n", csv_text(entrant["policy"]),
                        csv_text(fmt::to_string(fmt::join(swept, " "))), fmt::join(numbers, ","),
                        entrant.contains("passed") ? entrant["passed"].dump() : "");
    }
    return text;
}

std::string standings_as_chart(const json& entrants, const std::string& title) {
    for (const char* axis : {"n", "gpu_memory"}) {
        if (is_swept(entrants, axis)) return line_chart(entrants, title, axis);
    }
    return bar_chart(entrants, title);
}

}  // namespace inlay::bench
