#include "drivers/tool/race/standings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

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
    constexpr double letter = 7;
    constexpr double width = 560;
    constexpr double pitch = 26;
    const auto label_of = [&](const json& entrant) {
        return name_of(entrant, entrants) + ", NB " + setting_of(entrant, "nb");
    };
    double left = 0;
    for (const json& entrant : entrants)
        left = std::max(left, 20 + letter * double(label_of(entrant).size()));
    Svg svg(left + width + 90, 44 + pitch * double(entrants.size()));
    svg.text(10, 20, title);
    const double scale = width / fastest_of(entrants);
    for (double y = 34; const json& entrant : entrants) {
        const double median = entrant["gflops"];
        const double least = entrant["runs"].front();
        const double most = entrant["runs"].back();
        svg.text(left - 8, y + 14, label_of(entrant), "end");
        svg.box(left, y, scale * median, 20, "#4a7fb5");
        svg.box(left + scale * least, y + 9, scale * (most - least), 2, "black");
        svg.text(left + scale * most + 6, y + 14, fmt::format("{:.1f}", median));
        y += pitch;
    }
    return svg.finished();
}

/// The swept values stand at equal distances, as they are often powers of two.
std::string line_chart(const json& entrants, const std::string& title, const char* axis) {
    constexpr std::array colours{"#1f5fa8", "#d9731a", "#2b8a3e", "#c0392b",
                                 "#7b4fa3", "#7a5230", "#d1569b", "#555555"};
    constexpr double left = 80;
    constexpr double width = 560;
    constexpr double height = 300;
    constexpr double bottom = 40 + height;
    std::map<Index, std::string> ticks;
    std::map<std::string, std::map<Index, const json*>> lines;
    for (const json& entrant : entrants) {
        ticks[entrant[axis]] = setting_of(entrant, axis);
        const std::string tiles =
            is_swept(entrants, "asked_nb") ? ", NB " + setting_of(entrant, "nb") : "";
        lines[name_of(entrant, entrants, axis) + tiles][entrant[axis]] = &entrant;
    }
    Svg svg(left + width + 40, bottom + 56 + 18 * double(lines.size()));
    svg.text(10, 20, title);
    const double fastest = fastest_of(entrants);
    double step = std::pow(10, std::floor(std::log10(fastest / 2)));
    if (fastest / step > 10) step *= 2;
    const auto y_of = [&](double gflops) { return bottom - height * gflops / fastest; };
    const auto x_of = [&](Index value) {
        const auto place = double(std::distance(ticks.begin(), ticks.find(value)));
        return left + width * (place + 0.5) / double(ticks.size());
    };
    for (int tick = 0; tick * step <= fastest; ++tick) {
        svg.box(left, y_of(tick * step), width, 1, "#dddddd");
        svg.text(left - 6, y_of(tick * step) + 4, fmt::format("{:g}", tick * step), "end");
    }
    for (const auto& [value, text] : ticks) svg.text(x_of(value), bottom + 18, text, "middle");
    svg.text(left + width / 2, bottom + 36,
             std::string_view(axis) == "n" ? "N" : "memory of each GPU", "middle");
    for (int number = 0; const auto& [name, points] : lines) {
        const char* const colour = colours.at(number % colours.size());
        std::vector<std::pair<double, double>> corners;
        for (const auto& [value, entrant] : points) {
            const auto [x, y] = corners.emplace_back(x_of(value), y_of((*entrant)["gflops"]));
            const json& runs = (*entrant)["runs"];
            svg.line({{x, y_of(runs.front())}, {x, y_of(runs.back())}}, colour);
            svg.box(x - 3, y - 3, 6, 6, colour, name);
        }
        svg.line(corners, colour);
        svg.box(left, bottom + 46 + 18 * number, 12, 12, colour);
        svg.text(left + 18, bottom + 56 + 18 * number++, name);
    }
    return svg.finished();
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
