#include "drivers/tool/bench/sweep.hpp"

#include <numeric>
#include <random>

#include "perfmodels/atomic_file.hpp"
#include "runtime/trace/svg.hpp"

namespace inlay::bench {
namespace {

struct Bar {
    std::string label;
    Seconds seconds;
    [[nodiscard]] double ratio() const { return seconds.peer / seconds.own; }
};

/// Longer bars are cut, as the short ones matter.
constexpr double longest_bar = 2;

std::string as_svg(const std::vector<Bar>& bars) {
    SvgChart::Scale rows;
    for (const Bar& bar : bars) rows.names.push_back(bar.label);
    SvgChart chart(400, {"Inlay's rate over its peer's", longest_bar}, rows);
    for (double row = 0; const Bar& bar : bars) {
        const double ratio = bar.ratio();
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
    if (!benchmark.takes_hard_entries) return all;
    std::tie(load.rows, load.order, load.rhs) = std::tuple(0, orders.back(), 1);
    for (const Entries kind : {Entries::low_rank, Entries::smooth, Entries::identity,
                               Entries::triangle, Entries::indicators}) {
        load.entries = kind;
        all.push_back(load);
    }
    return all;
}

const char* name_of(Entries entries) {
    constexpr std::array names{"random",   "low rank", "smooth kernel",
                               "identity", "triangle", "indicators"};
    return names.at(std::size_t(entries));
}

std::vector<double> hard_entries(Entries kind, Shape shape) {
    constexpr Index rank = 10;
    constexpr Index levels = 8;  // of a category, which has a column for each
    std::vector<double> noise(rank * (shape.rows + shape.cols));
    std::ranges::generate(noise, [bits = std::mt19937(shape.rows)]() mutable {
        return std::ldexp(double(bits()), -32) - 0.5;
    });
    std::vector<double> bell(std::max(shape.rows, shape.cols));
    for (Index i = 0; i < std::ssize(bell); ++i)
        bell[i] = std::exp(-std::pow(4 * double(i) / double(bell.size()), 2));
    const auto scrambled = [&](Index row, Index col) {
        const std::uint64_t mixed = (row * shape.cols + col + 1) * 0x9e3779b97f4a7c15;
        return (mixed ^ mixed >> 32) * 0xd6e8feb86659fd93 >> 32;
    };
    const auto entry = [&](Index row, Index col) -> double {
        switch (kind) {
            case Entries::low_rank:
                return std::inner_product(&noise[rank * row], &noise[rank * (row + 1)],
                                          &noise[rank * (shape.rows + col)], 0.0);
            case Entries::smooth:
                return bell[std::abs(row - col)];
            case Entries::identity:
                return row == col ? 1 : 0;
            case Entries::indicators:
                return Index(scrambled(row, col / levels) % levels) == col % levels ? 1 : 0;
            default:
                return row <= col ? std::ldexp(double(scrambled(row, col)), -32) - 0.5 : 0;
        }
    };
    std::vector<double> entries(shape.rows * shape.cols);
    const Block<double> block{entries.data(), shape.rows, shape.cols, shape.rows};
    block.for_each([&](Index row, Index col) { block(row, col) = entry(row, col); });
    return entries;
}

void chart_sweep(const Ratios& ratios, const std::string& file) {
    std::vector<Bar> bars;
    for (const auto& [row, seconds] : ratios) {
        std::string label =
            fmt::format("{}{} {} x {}, ", row.type, row.routine, row.rows, row.order);
        label += row.entries.empty() ? fmt::format("RHS {}", row.rhs) : row.entries;
        bars.push_back(
            {row.block > 0 ? fmt::format("{}, NB {}", label, row.block) : label, seconds});
    }
    std::ranges::sort(bars, {}, &Bar::ratio);
    constexpr double marks_for_peer = 20;
    fmt::print("\n{}\n",
               bars.empty()
                   ? "There is no peer to set it beside"
                   : "Inlay's rate over its peer's, the worst first, after their microseconds");
    for (const Bar& bar : bars) {
        const auto marks = std::lround(marks_for_peer * std::min(bar.ratio(), longest_bar));
        fmt::print("{:<36}{:9.0f}{:9.0f}{:7.2f} {}\n", bar.label, 1e6 * bar.seconds.own,
                   1e6 * bar.seconds.peer, bar.ratio(), std::string(marks, '#'));
    }
    if (!file.empty()) replace_file(file, as_svg(bars));
}

}  // namespace inlay::bench
