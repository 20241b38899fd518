#include "runtime/trace/svg.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "runtime/base/json_text.hpp"

namespace inlay {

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

Svg::Svg(double width, double height)
    : text_(fmt::format(
          R"(<svg xmlns="http://www.w3.org/2000/svg" width="{:.0f}" height="{:.0f}" font-family="sans-serif" font-size="12">)"
          "\n",
          width, height)) {
    box(0, 0, width, height, "white");
}

std::string Svg::colour_of(std::string_view name) {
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

void Svg::box(double x, double y, double width, double height, const std::string& fill,
              const std::string& tip) {
    text_ += fmt::format(R"(<rect x="{:.2f}" y="{:.0f}" width="{:.2f}" height="{:.0f}" fill="{}")",
                         x, y, width, height, fill);
    text_ += tip.empty() ? "/>\n" : fmt::format("><title>{}</title></rect>\n", as_markup_text(tip));
}

void Svg::line(const std::vector<std::pair<double, double>>& corners, const std::string& colour) {
    text_ += fmt::format(R"(<polyline fill="none" stroke="{}" stroke-width="2" points=")", colour);
    for (const auto& [x, y] : corners) text_ += fmt::format("{:.1f},{:.1f} ", x, y);
    text_ += "\"/>\n";
}

void Svg::text(double x, double y, const std::string& words, const char* anchor) {
    text_ += fmt::format(R"(<text x="{:.0f}" y="{:.0f}" text-anchor="{}">{}</text>)"
                         "\n",
                         x, y, anchor, as_markup_text(words));
}

}  // namespace inlay
