#include "drivers/tool/bench/sweep.hpp"

#include "perfmodels/atomic_file.hpp"
#include "runtime/trace/svg.hpp"

namespace inlay::bench {
namespace {

struct Bar {
    std::string label;
    double ratio;
};

/// Longer bars are cut, as the short ones matter.
constexpr double longest_bar = 2;

std::string as_svg(const std::vector<Bar>& bars) {
    SvgChart::Scale rows;
    for (const Bar& bar : bars) rows.names.push_back(bar.label);
    SvgChart chart(400, {"Inlay's rate over its peer's", longest_bar}, rows);
    for (double row = 0; const auto& [label, ratio] : bars) {
        const char* const colour = ratio < 1 ? SvgChart::alarm_colour : SvgChart::usual_colour;
        chart.bar(row, 0, std::min(ratio, longest_bar), colour);
        chart.line({{1, row - 0.5}, {1, row + 0.5}}, "black");
        chart.label({longest_bar, row++}, fmt::format("{:.2f}", ratio));
    }
    return chart.finished();
}

}  // namespace

// An oblong case has as many entries as the square one, or else only its B is narrow or wide.
std::vector<Workload> sweep_of(const Benchmark& benchmark, Workload load,
                               const std::vector<Index>& orders) {
    using Choice = Benchmark::Choice;
    using Columns = Benchmark::Columns;
    constexpr Index stretch = 8;
    std::vector<Workload> all;
    const auto add = [&](Index rows, Index order, Index rhs) {
        const auto sizes = [](auto& of) { return std::tie(of.rows, of.order, of.rhs); };
        sizes(load) = std::tuple(rows, order, rhs);
        if (std::ranges::count(all, sizes(load), sizes) == 0) all.push_back(load);
    };
    for (const Index order : orders) {
        const Index longer = order * stretch;
        const Index shorter = ceil_div(order, stretch);
        const Index rhs = benchmark.default_rhs(order);
        add(0, order, rhs);
        if (benchmark.columns == Columns::of_vectors) {
            add(0, order, shorter);
            add(0, order, 0);
        } else if (benchmark.columns != Columns::always_one) {
            add(0, order, rhs == 1 ? order : 1);
            add(0, order, ceil_div(shorter, stretch));
            add(0, shorter, longer);
        }
        if (benchmark.choice == Choice::more_rows || benchmark.choice == Choice::rows)
            add(longer, shorter, std::min(rhs, shorter));
        if (benchmark.choice == Choice::rows) add(shorter, longer, std::min(rhs, shorter));
    }
    return all;
}

void chart_sweep(const Ratios& ratios, const std::string& file) {
    std::vector<Bar> bars;
    for (const auto& [row, ratio] : ratios) {
        const std::string tiles = row.block > 0 ? fmt::format(", NB {}", row.block) : "";
        bars.push_back({fmt::format("{}{} {} x {}, RHS {}{}", row.type, row.routine, row.rows,
                                    row.order, row.rhs, tiles),
                        ratio});
    }
    std::ranges::sort(bars, {}, &Bar::ratio);
    constexpr double marks_for_peer = 20;
    fmt::print("\n{}\n", bars.empty() ? "There is no peer to set it beside"
                                      : "Inlay's rate over its peer's, the worst first");
    for (const auto& [label, ratio] : bars) {
        const auto marks = std::size_t(std::lround(marks_for_peer * std::min(ratio, longest_bar)));
        fmt::print("{:<36}{:6.2f} {}\n", label, ratio, std::string(marks, '#'));
    }
    if (!file.empty()) replace_file(file, as_svg(bars));
}

}  // namespace inlay::bench
