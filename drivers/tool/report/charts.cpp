#include "drivers/tool/report/charts.hpp"

#include <fmt/format.h>

#include <set>

#include "drivers/health/wording.hpp"
#include "runtime/trace/svg.hpp"

namespace inlay::report {
namespace {

struct Mark {
    double seconds;
    double gflops;
    std::string problem;
    bool bad;
};

std::vector<Mark> marks_of(const Record& record) {
    std::vector<Mark> marks;
    double solved = 0;  // all that the first release's files tell of time
    for (const nlohmann::json& run : record.file.at("runs")) {
        const double seconds = run.at("seconds");
        const bool bad = run.at("result") == "failed" || run.value("too_slow", false);
        marks.push_back({run.value("started_after_seconds", solved) + seconds, run.at("gflops"),
                         health::name_of_problem(run), bad});
        solved += seconds;
    }
    return marks;
}

}  // namespace

std::string chart_rates(const Record& record) {
    const std::vector<Mark> marks = marks_of(record);
    if (marks.empty()) return "";
    const double longest = std::ranges::max(marks, {}, &Mark::seconds).seconds;
    const auto [unit, unit_name] = longest > 3 * 3600 ? std::pair{3600.0, "hours"}
                                   : longest > 300    ? std::pair{60.0, "minutes"}
                                                      : std::pair{1.0, "seconds"};
    const double fastest = std::ranges::max(marks, {}, &Mark::gflops).gflops;
    SvgChart chart(600, {unit_name, longest / unit}, {"Gflop/s", fastest});
    constexpr std::size_t most_named = 6;
    std::set<std::string> named;
    for (const auto& [seconds, gflops, problem, bad] : marks) {
        if (!bad && named.size() < most_named) named.insert(problem);
        const std::string colour =
            bad ? chart.legend("failed, or too slow", SvgChart::alarm_colour)
                : chart.legend(named.contains(problem) ? problem : "the others");
        chart.dot({seconds / unit, gflops}, colour);
    }
    return chart.finished();
}

std::string chart_relative_rate(double relative, bool suspect) {
    constexpr double most = 1.25;
    SvgChart chart(150, {.most = most}, {.names = {""}});
    chart.bar(0, 0, std::min(relative, most),
              suspect ? SvgChart::alarm_colour : SvgChart::usual_colour);
    chart.line({{1, -0.5}, {1, 0.5}}, "black");
    chart.label({most, 0}, fmt::format("{:.0f}%", 100 * relative));
    return chart.finished();
}

}  // namespace inlay::report
