#include "drivers/tool/report/charts.hpp"

#include <fmt/format.h>

#include <set>

#include "drivers/health/wording.hpp"
#include "runtime/trace/svg.hpp"

namespace inlay::report {
namespace {

using health::Span;
using Stretch = health::Course::Stretch;

/// One reading of a course, against time in a unit that suits it.
class ChartOverTime {
public:
    /// The axis counts in multiples of `scale`.
    ChartOverTime(const health::Course& course, const char* title, double most, double scale = 1)
        : unit_(course.seconds() > 3 * 3600 ? Unit{3600, "hours"}
                : course.seconds() > 300    ? Unit{60, "minutes"}
                                            : Unit{1, "seconds"}),
          end_(course.seconds() / unit_.seconds),
          scale_(scale),
          svg_(460, {unit_.name, end_}, {title, 1.05 * std::min(most, 1e300) / scale}) {}

    void dot(double seconds, double value, const std::string& name, const char* colour = "") {
        svg_.dot({seconds / unit_.seconds, value / scale_}, svg_.legend(name, colour));
    }
    /// The lowest and the highest of a stretch.
    void dots(const Stretch& stretch, const Span& span, const std::string& name) {
        if (span.empty()) return;
        for (const double value : {span.least, span.most}) {
            stretch.bad
                ? dot(stretch.time.most, value, "failed, or too slow", SvgChart::alarm_colour)
                : dot(stretch.time.most, value, name);
        }
    }
    void level(double value, const std::string& name) {
        svg_.line({{0, value / scale_}, {end_, value / scale_}}, svg_.legend(name, "black"));
    }
    [[nodiscard]] std::string finished() const { return svg_.finished(); }

private:
    struct Unit {
        double seconds;
        const char* name;
    };
    Unit unit_;
    double end_;
    double scale_;
    SvgChart svg_;
};

}  // namespace

std::string chart_rates(const health::Course& course, std::optional<double> required_gflops) {
    const Span rates = course.over_all(&Stretch::gflops);
    if (rates.empty()) return "";
    const double most = std::max(rates.most, required_gflops.value_or(0));
    const auto [unit, gflops] = most > 2e6   ? std::pair{"Pflop/s", 1e6}
                                : most > 2e3 ? std::pair{"Tflop/s", 1e3}
                                             : std::pair{"Gflop/s", 1.0};
    ChartOverTime chart(course, unit, most, gflops);
    constexpr std::size_t most_named = 6;
    std::set<std::string> named;
    for (const Stretch& stretch : course.stretches()) {
        const std::string problem = stretch.problem.name();
        if (!stretch.bad && named.size() < most_named) named.insert(problem);
        chart.dots(stretch, stretch.gflops, named.contains(problem) ? problem : "the others");
    }
    if (required_gflops)
        chart.level(*required_gflops,
                    "required: " + health::format_rate(1e9 * *required_gflops, "flop/s"));
    return chart.finished();
}

std::string chart_residuals(const health::Course& course, double threshold) {
    const Span residuals = course.over_all(&Stretch::residual);
    if (residuals.empty()) return "";
    const bool near = residuals.most > threshold / 10;
    ChartOverTime chart(course, "Scaled residual", std::max(residuals.most, near ? threshold : 0));
    for (const Stretch& stretch : course.stretches())
        chart.dots(stretch, stretch.residual, "passed");
    if (near) chart.level(threshold, "the threshold");
    return chart.finished();
}

std::string chart_gpus(const health::Course& course, Span Stretch::*reading, const char* title) {
    const Span all = course.over_all(reading);
    if (all.empty()) return "";
    ChartOverTime chart(course, title, all.most);
    for (const Stretch& stretch : course.stretches()) {
        const Span& span = stretch.*reading;
        if (span.empty()) continue;
        chart.dot(stretch.time.most, span.least, "the lowest GPU");
        chart.dot(stretch.time.most, span.most, "the highest GPU");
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
