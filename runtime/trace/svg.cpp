#include "runtime/trace/svg.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "runtime/base/json_text.hpp"

namespace inlay {
namespace {

constexpr double row_height = 20;
constexpr double text_gap = 6;
constexpr double letter_width = 7.5;  // the viewer chooses the font, so this allows for a wide one
constexpr double shortest_scale = 1e-9;

double share_of(const SvgChart::Scale& scale, double value) {
    if (scale.names.empty()) return value / std::max(scale.most, shortest_scale);
    return (value + 0.5) / double(scale.names.size());
}

std::map<double, std::string> ticks_of(const SvgChart::Scale& scale) {
    std::map<double, std::string> ticks;
    for (const std::string& name : scale.names) ticks.emplace(ticks.size(), name);
    if (!ticks.empty() || scale.title.empty()) return ticks;
    const double tenth = std::max(scale.most, shortest_scale) / 10;
    const double power = std::pow(10, std::floor(std::log10(tenth)));
    const double step = power * (tenth > 5 * power ? 10 : tenth > 2 * power ? 5 : 2);
    for (int tick = 0; tick * step <= scale.most; ++tick)
        ticks[tick * step] = fmt::format("{:.10g}", tick * step);
    return ticks;
}

}  // namespace

std::string as_markup_text(const std::string& words) {
    const std::string valid = nlohmann::json::parse(json_line(words));
    std::string text;
    for (const unsigned char c : valid) {
        const bool markup = c == '<' || c == '>' || c == '&';
        text += c < ' ' ? " " : markup ? fmt::format("&#{};", int(c)) : std::string(1, char(c));
        // XML forbids U+FFFE and U+FFFF.
        if (text.ends_with("\xEF\xBF\xBE") || text.ends_with("\xEF\xBF\xBF")) text.back() = '\xBD';
    }
    return text;
}

std::string colour_of(std::string_view name) {
    std::uint32_t hash = 4182;  // this seed sets LU's codelets far apart
    for (const unsigned char c : name) hash = (hash ^ c) * 16777619U;  // FNV-1a
    const double hue = (hash >> 8) % 360 / 30.0;
    const double lightness = 0.32 + 0.1 * (hash >> 24 & 3);
    const auto channel = [&](int offset) {
        const double sector = std::fmod(offset + hue, 12);
        const double swing = 0.6 * std::min(lightness, 1 - lightness);
        return int(255 *
                   (lightness - swing * std::clamp(std::min(sector - 3, 9 - sector), -1.0, 1.0)));
    };
    return fmt::format("#{:02x}{:02x}{:02x}", channel(0), channel(8), channel(4));
}

SvgChart::SvgChart(double width, Scale x, Scale y)
    : x_(std::move(x)),
      y_(std::move(y)),
      width_(width),
      height_(y_.names.empty() ? width / 2 : row_height * double(y_.names.size())) {
    for (const auto& [value, name] : ticks_of(x_)) {
        const double place = pixel_of({value, 0}).first;
        if (x_.names.empty()) box(place, 0, 1, height_, "gainsboro");
        text(place, height_ + row_height / 2, name, 0.5);
    }
    for (const auto& [value, name] : ticks_of(y_)) {
        const double place = pixel_of({0, value}).second;
        if (y_.names.empty()) box(0, place, width_, 1, "gainsboro");
        text(-text_gap, place, name, 1);
    }
    text(width_ / 2, height_ + 1.5 * row_height, x_.title, 0.5);
    text(left_, -row_height, y_.title);
    next_in_legend_ = {0, bottom_ + row_height};
}

void SvgChart::bar(double row, double from, double to, const std::string& fill, double thickness) {
    const auto [x, y] = pixel_of({from, row - thickness / 2});
    const double length = pixel_of({to, row}).first - x;
    // Neighbours are set apart, and the shortest bar still shows.
    box(x, y, length > 3 ? length - 0.5 : std::max(length, 0.3), thickness * row_height, fill);
}

void SvgChart::dot(Point at, const std::string& fill, const std::string& tip) {
    const auto [x, y] = pixel_of(at);
    if (dots_.emplace(std::lround(x / 2), std::lround(y / 2), fill + tip).second)
        box(x - 3, y - 3, 6, 6, fill, tip);
}

void SvgChart::line(const std::vector<Point>& corners, const std::string& colour) {
    elements_ += R"(<polyline fill="none" stroke-width="2" stroke=")" + colour + R"(" points=")";
    for (const Point& corner : corners)
        elements_ += fmt::format("{:.1f},{:.1f} ", pixel_of(corner).first, pixel_of(corner).second);
    elements_ += "\"/>\n";
}

void SvgChart::label(Point left_end, const std::string& words) {
    text(pixel_of(left_end).first + text_gap, pixel_of(left_end).second, words);
}

std::string SvgChart::legend(const std::string& name, std::string colour) {
    constexpr std::array palette{usual_colour, "#e08214", "#2e8b57", "#7b52ab",
                                 "#8c564b",    "#17a2b8", "#b8a000", "#555555"};
    if (colours_.contains(name)) return colours_[name];
    if (colour.empty())
        colour = colours_.size() < palette.size() ? palette[colours_.size()] : colour_of(name);
    const double width = row_height + letter_width * double(name.size());
    auto& [x, y] = next_in_legend_;
    if (x > 0 && x + width > width_) next_in_legend_ = {0, y + row_height};
    box(x, y - 6, 12, 12, colour);
    text(x + 12 + text_gap, y, name);
    x += width + row_height;
    return colours_[name] = colour;
}

std::string SvgChart::finished() const {
    return fmt::format(
        R"(<svg xmlns="http://www.w3.org/2000/svg" width="{2:.0f}" height="{3:.0f}" viewBox="{0:.0f} {1:.0f} {2:.0f} {3:.0f}" font-family="sans-serif" font-size="12">
<rect x="{0:.0f}" y="{1:.0f}" width="100%" height="100%" fill="white"/>
{4}</svg>
)",
        left_ - text_gap, top_, right_ - left_ + 2 * text_gap, bottom_ - top_, elements_);
}

SvgChart::Point SvgChart::pixel_of(Point at) const {
    const double down = y_.names.empty() ? 1 - share_of(y_, at.second) : share_of(y_, at.second);
    return {width_ * share_of(x_, at.first), height_ * down};
}

void SvgChart::box(double x, double y, double width, double height, const std::string& fill,
                   const std::string& tip) {
    elements_ +=
        fmt::format(R"(<rect x="{:.2f}" y="{:.0f}" width="{:.2f}" height="{:.0f}" fill="{}")", x, y,
                    width, height, fill);
    elements_ += tip.empty() ? "/>\n" : "><title>" + as_markup_text(tip) + "</title></rect>\n";
}

void SvgChart::text(double x, double y, const std::string& words, double before) {
    if (words.empty()) return;
    const double width = letter_width * double(words.size());
    left_ = std::min(left_, x - before * width);
    right_ = std::max(right_, x + (1 - before) * width);
    top_ = std::min(top_, y - row_height * 0.7);
    bottom_ = std::max(bottom_, y + row_height / 2);
    const char* const anchor = before == 0 ? "start" : before == 1 ? "end" : "middle";
    elements_ += fmt::format("<text x=\"{:.0f}\" y=\"{:.0f}\" text-anchor=\"{}\">{}</text>\n", x,
                             y + 4, anchor, as_markup_text(words));
}

}  // namespace inlay
