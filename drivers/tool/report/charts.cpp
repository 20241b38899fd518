#include "drivers/tool/report/charts.hpp"

#include <fmt/format.h>

#include <cmath>
#include <set>

#include "drivers/health/wording.hpp"
#include "runtime/trace/svg.hpp"

namespace inlay::report {
namespace {

constexpr const char* alarm_colour = "#c62828";
constexpr const char* grid_colour = "#d9d9d9";
constexpr std::array series_colours{"#1f77b4", "#e08214", "#2e8b57", "#7b52ab",
                                    "#8c564b", "#17a2b8", "#b8a000", "#555555"};

struct Mark {
    double seconds;
    double gflops;
    std::string series;
};

constexpr const char* bad_series = "failed, or too slow";

std::vector<Mark> marks_of(const Record& record) {
    std::vector<Mark> marks;
    double solved = 0;  // all that the first release's files tell of time
    for (const nlohmann::json& run : record.file.at("runs")) {
        const double seconds = run.at("seconds");
        const bool bad = run.at("result") == "failed" || run.value("too_slow", false);
        marks.push_back({run.value("started_after_seconds", solved) + seconds, run.at("gflops"),
                         bad ? bad_series : health::name_of_problem(run)});
        solved += seconds;
    }
    return marks;
}

/// 1, 2 or 5 times a power of ten, so that about five steps reach `most`.
double round_step(double most) {
    const double rough = std::max(most, 1e-9) / 5;
    const double power = std::pow(10, std::floor(std::log10(rough)));
    return power * (rough > 5 * power ? 10 : rough > 2 * power ? 5 : rough > power ? 2 : 1);
}

}  // namespace

std::string chart_rates(const Record& record) {
    const std::vector<Mark> marks = marks_of(record);
    if (marks.empty()) return "";
    const double longest = std::ranges::max(marks, {}, &Mark::seconds).seconds;
    const auto [unit, unit_name] = longest > 3 * 3600 ? std::pair{3600.0, "hours"}
                                   : longest > 300    ? std::pair{60.0, "minutes"}
                                                      : std::pair{1.0, "seconds"};
    const double time_step = round_step(longest / unit);
    const double rate_step = round_step(std::ranges::max(marks, {}, &Mark::gflops).gflops);

    constexpr int steps = 5;
    constexpr double left = 70;
    constexpr double bottom = 280;
    constexpr double step_width = 110;
    constexpr double step_height = 50;
    constexpr double right = left + steps * step_width;
    Svg svg(right + 280, bottom + 45);
    svg.text(left - 8, 14, "Gflop/s", "end");
    svg.text((left + right) / 2, bottom + 38, unit_name, "middle");
    for (int step = 0; step <= steps; ++step) {
        const double y = bottom - step * step_height;
        svg.box(left, y, right - left, 1, grid_colour);
        svg.text(left - 8, y + 4, fmt::format("{:g}", step * rate_step), "end");
        svg.text(left + step * step_width, bottom + 18, fmt::format("{:g}", step * time_step),
                 "middle");
    }

    constexpr double mark_size = 4;
    std::map<std::string, const char*> colours;
    std::set<std::tuple<Index, Index, const char*>> drawn;
    for (const auto& [seconds, gflops, series] : marks) {
        const auto place = colours.size();
        const char* const next = series == bad_series
                                     ? alarm_colour
                                     : series_colours[std::min(place, series_colours.size() - 1)];
        const auto [known, is_new] = colours.emplace(series, next);
        if (is_new && place < series_colours.size()) {
            const double y = 30 + 20 * double(place);
            svg.box(right + 25, y, 10, 10, next);
            const bool stands_for_the_rest =
                place + 1 == series_colours.size() && series != bad_series;
            svg.text(right + 42, y + 10, stands_for_the_rest ? "the others" : series);
        }
        const double x = left + seconds / unit / time_step * step_width;
        const double y = bottom - gflops / rate_step * step_height;
        if (!drawn.emplace(std::llround(x / 2), std::llround(y / 2), known->second).second)
            continue;
        svg.box(x - mark_size / 2, y - mark_size / 2, mark_size, mark_size, known->second);
    }
    return svg.finished();
}

std::string chart_relative_rate(double relative, bool suspect) {
    constexpr double width_of_peers = 120;
    constexpr double most = 1.25;
    constexpr double height = 14;
    Svg svg(most * width_of_peers + 45, height);
    svg.box(0, 2, std::min(relative, most) * width_of_peers, height - 4,
            suspect ? alarm_colour : series_colours.front());
    svg.box(width_of_peers, 0, 1, height, "black");
    svg.text(most * width_of_peers + 42, height - 3, fmt::format("{:.0f}%", 100 * relative), "end");
    return svg.finished();
}

}  // namespace inlay::report
