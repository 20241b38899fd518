#include "runtime/svg.hpp"

#include <fmt/core.h>

#include <array>

namespace inlay {
namespace {

/// Anything but plain ASCII becomes a reference, so that no bytes can make the file ill-formed.
std::string escaped(const std::string& words) {
    std::string text;
    for (const unsigned char c : words) {
        const bool plain = c < 127 && c != '<' && c != '>' && c != '&';
        text += c < ' ' ? " " : plain ? std::string(1, char(c)) : fmt::format("&#{};", int(c));
    }
    return text;
}

}  // namespace

Svg::Svg(double width, double height)
    : text_(fmt::format(
          R"(<svg xmlns="http://www.w3.org/2000/svg" width="{:.0f}" height="{:.0f}" font-family="sans-serif" font-size="12">)"
          "\n",
          width, height)) {
    box(0, 0, width, height, "white");
}

const char* Svg::colour(std::size_t number) {
    constexpr std::array colours{"#4a7fb5", "#d9483b", "#e8a33d", "#58a55c", "#9568b8",
                                 "#52b8b8", "#d77fb3", "#8c6d4f", "#b5b83f", "#33415c"};
    return colours[number % colours.size()];
}

void Svg::box(double x, double y, double width, double height, const char* fill,
              const std::string& tip) {
    text_ += fmt::format(R"(<rect x="{:.2f}" y="{:.0f}" width="{:.2f}" height="{:.0f}" fill="{}")",
                         x, y, width, height, fill);
    text_ += tip.empty() ? "/>\n" : fmt::format("><title>{}</title></rect>\n", escaped(tip));
}

void Svg::text(double x, double y, const std::string& words, const char* anchor) {
    text_ += fmt::format(R"(<text x="{:.0f}" y="{:.0f}" text-anchor="{}">{}</text>)"
                         "\n",
                         x, y, anchor, escaped(words));
}

}  // namespace inlay
