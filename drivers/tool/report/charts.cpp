#include "drivers/tool/report/charts.hpp"

#include <fmt/format.h>

#include <set>

#include "runtime/trace/svg.hpp"

namespace inlay::report {

std::string chart_rates(const std::vector<health::Run>& runs) {
    const auto end_of = [](const health::Run& run) {
        return run.started_after_seconds + run.seconds;
    };
    const double longest = end_of(*std::ranges::max_element(runs, {}, end_of));
    const auto [unit, unit_name] = longest > 3 * 3600 ? std::pair{3600.0, "hours"}
                                   : longest > 300    ? std::pair{60.0, "minutes"}
                                                      : std::pair{1.0, "seconds"};
    const double fastest = std::ranges::max_element(runs, {}, &health::Run::gflops)->gflops;
    SvgChart chart(600, {unit_name, longest / unit}, {"Gflop/s", fastest});
    constexpr std::size_t most_named = 6;
    std::set<std::string> named;
    for (const health::Run& run : runs) {
        const std::string problem = run.name();
        if (!run.is_bad() && named.size() < most_named) named.insert(problem);
        const std::string colour =
            run.is_bad() ? chart.legend("failed, or too slow", SvgChart::alarm_colour)
                         : chart.legend(named.contains(problem) ? problem : "the others");
        chart.dot({end_of(run) / unit, run.gflops}, colour);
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
