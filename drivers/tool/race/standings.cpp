#include "drivers/tool/race/standings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <filesystem>
#include <map>

#include "runtime/machine/host_memory.hpp"
#include "runtime/trace/svg.hpp"

namespace inlay::bench {
namespace {

/// What a race may sweep, with the entrant's value of each. Charts take the first as their axis.
std::vector<std::pair<std::string, std::string>> settings_of(const Placing& entrant) {
    std::vector<std::pair<std::string, std::string>> all{
        {"N", std::to_string(entrant.n)},
        {"memory of each GPU",
         entrant.gpu_memory == 0 ? "auto" : format_bytes(double(entrant.gpu_memory))}};
    all.insert(all.end(), entrant.settings.begin(), entrant.settings.end());
    return all;
}

bool is_swept(const Standings& entrants, std::size_t setting) {
    return std::ranges::any_of(entrants, [&](const Placing& entrant) {
        return settings_of(entrant)[setting] != settings_of(entrants.front())[setting];
    });
}

std::string width_of(const Placing& entrant) {
    return entrant.nb == 0 ? "auto" : std::to_string(entrant.nb);
}

/// A plug-in goes by its file's own name, unless another's is the same.
std::string short_name(const std::string& policy, const Standings& entrants) {
    const auto shortened = [](const std::filesystem::path& path) {
        const std::string stem = path.stem();
        return path.extension() == ".so" && stem.starts_with("lib") ? stem.substr(3) : stem;
    };
    const bool clashes = std::ranges::any_of(entrants, [&](const Placing& other) {
        return other.policy != policy && shortened(other.policy) == shortened(policy);
    });
    return clashes ? policy : shortened(policy);
}

/// The policy, with whatever else but the tiles and `axis` sets it apart from the others.
std::string name_of(const Placing& entrant, const Standings& entrants,
                    std::optional<std::size_t> axis = {}) {
    std::string name = short_name(entrant.policy, entrants);
    if (entrant.simulators_result.value("rewrite", false)) name += " (rewrite)";
    for (const std::string& option : entrant.swept) name += ", " + option;
    for (std::size_t setting = 0; const auto& [key, value] : settings_of(entrant)) {
        if (setting != axis && is_swept(entrants, setting))
            name += key.starts_with("memory") ? ", " + value : fmt::format(", {} {}", key, value);
        ++setting;
    }
    return name;
}

/// The rate that the lower bound on its time allows.
double bound_of(const Placing& entrant) {
    return entrant.gflops * entrant.over_bound();
}

double top_of_scale(const Standings& entrants) {
    double top = 0;
    for (const Placing& entrant : entrants)
        top = std::max({top, entrant.runs.back(), bound_of(entrant)});
    return top;
}

/// Other people's graphs may give only times.
bool has_flops(const Standings& entrants) {
    return top_of_scale(entrants) > 0;
}

constexpr const char* bound_colour = "#bbbbbb";

/// A spreadsheet would run a cell that starts like a formula.
std::string csv_text(const std::string& text) {
    std::string cell = text.find_first_of("=+-@\t\r") == 0 ? "\"'" : "\"";
    for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
    return cell + '"';
}

std::string bar_chart(const Standings& entrants, const std::string& title, const char* unit) {
    SvgChart::Scale rows{title};
    for (const Placing& entrant : entrants)
        rows.names.push_back(name_of(entrant, entrants) + ", NB " + width_of(entrant));
    SvgChart chart(560, {unit, top_of_scale(entrants)}, rows);
    for (double row = 0; const Placing& entrant : entrants) {
        const double median = entrant.gflops;
        const std::vector<double>& runs = entrant.runs;
        chart.bar(row, median, bound_of(entrant), chart.legend("up to the bound", bound_colour),
                  0.3);
        chart.bar(row, 0, median, SvgChart::usual_colour);
        chart.bar(row, runs.front(), runs.back(), "black", 0.1);
        chart.label({runs.back(), row++}, fmt::format("{:.1f}", median));
    }
    return chart.finished();
}

/// The swept values stand at equal distances, as they are often powers of two. The bound is the
/// highest of any entrant's.
std::string line_chart(const Standings& entrants, const std::string& title, std::size_t axis) {
    SvgChart::Scale columns{settings_of(entrants.front())[axis].first};
    std::map<std::string, std::map<double, const Placing*>> lines;
    std::map<double, double> bounds;
    const bool widths_differ = std::ranges::count(entrants, entrants.front().asked_nb,
                                                  &Placing::asked_nb) < std::ssize(entrants);
    for (const Placing& entrant : entrants) {
        const std::string value = settings_of(entrant)[axis].second;
        const auto place = std::ranges::find(columns.names, value) - columns.names.begin();
        if (place == std::ssize(columns.names)) columns.names.push_back(value);
        const auto column = double(place);
        lines[name_of(entrant, entrants, axis) + (widths_differ ? ", NB " + width_of(entrant) : "")]
             [column] = &entrant;
        bounds[column] = std::max(bounds[column], bound_of(entrant));
    }
    SvgChart chart(560, columns, {title, top_of_scale(entrants)});
    chart.line({bounds.begin(), bounds.end()}, bound_colour);
    for (const auto& [name, points] : lines) {
        const std::string colour = chart.legend(name);
        std::vector<SvgChart::Point> medians;
        for (const auto& [column, entrant] : points) {
            const std::vector<double>& runs = entrant->runs;
            chart.dot(medians.emplace_back(column, entrant->gflops), colour, name);
            chart.line({{column, runs.front()}, {column, runs.back()}}, colour);
        }
        chart.line(medians, colour);
    }
    chart.legend("bound", bound_colour);
    return chart.finished();
}

}  // namespace

void print_standings(const Standings& entrants) {
    constexpr const char* columns = "{:<{}}{:>6}{:>10}{:>8}{:>11}{:>10}{:>12}{:>9}{:>8}  {}\n";
    std::size_t width = 8;
    for (const Placing& entrant : entrants)
        width = std::max(width, name_of(entrant, entrants).size());
    const bool rates = has_flops(entrants);
    const auto percent = [](double share) { return fmt::format("{:.1f}%", 100 * share); };
    fmt::print(columns, "policy", width, "NB", rates ? "Gflop/s" : "seconds", "spread", "core idle",
               "GPU idle", "moved", "us/task", "/bound", "check");
    for (const Placing& entrant : entrants) {
        const auto per_task = entrant.scheduling_seconds_per_task;
        fmt::print(
            columns, name_of(entrant, entrants), width, width_of(entrant),
            rates ? fmt::format("{:.1f}", entrant.gflops) : fmt::format("{:.4g}", entrant.seconds),
            percent(entrant.spread), percent(entrant.mean_idle(false)),
            percent(entrant.mean_idle(true)), format_bytes(entrant.bytes_moved),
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
        "core_idle,gpu_idle,bytes_moved,evictions,passed,settings,rewrite\n";
    for (const Placing& entrant : entrants) {
        Index evictions = 0;
        for (const auto& [gpu, count] : entrant.evictions) evictions += count;
        std::string settings;
        for (const auto& [key, value] : entrant.settings)
            settings += fmt::format("{}{}={}", settings.empty() ? "" : " ", key, value);
        text += fmt::format("{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{}\n",
                            csv_text(entrant.policy),
                            csv_text(fmt::to_string(fmt::join(entrant.swept, " "))), entrant.n,
                            entrant.nb, entrant.gpu_memory, entrant.gflops, entrant.runs.front(),
                            entrant.runs.back(), entrant.seconds, entrant.over_bound(),
                            entrant.mean_idle(false), entrant.mean_idle(true), entrant.bytes_moved,
                            evictions, entrant.passed ? fmt::to_string(*entrant.passed) : "",
                            csv_text(settings), entrant.simulators_result.value("rewrite", false));
    }
    return text;
}

std::string standings_as_chart(const Standings& entrants, const std::string& title) {
    const bool rates = has_flops(entrants);
    const std::string heading = rates ? title : "Runs of the graph in an hour";
    Standings shown = entrants;
    for (Placing& entrant : shown) {
        if (!rates) entrant.runs = {entrant.gflops = 3600 / entrant.seconds};
    }
    for (std::size_t axis = 0; const auto& [key, value] : settings_of(shown.front())) {
        const bool is_a_number = value.find_first_of("0123456789") == 0;
        if (is_a_number && is_swept(shown, axis)) return line_chart(shown, heading, axis);
        ++axis;
    }
    return bar_chart(shown, heading, rates ? "Gflop/s" : "runs");
}

}  // namespace inlay::bench
