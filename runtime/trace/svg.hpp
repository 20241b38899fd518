#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace inlay {

/// For the content of an element of SVG or HTML. No bytes can make that ill-formed: what is not
/// UTF-8 is replaced.
std::string as_markup_text(const std::string& words);

/// A picture on a white ground. Whatever text it is given stays text.
class Svg {
public:
    Svg(double width, double height);
    /// One of a set that can be told apart.
    /// It follows from the name alone, so it is the same in every chart.
    static std::string colour_of(std::string_view name);

    void box(double x, double y, double width, double height, const std::string& fill,
             const std::string& tip = "");
    void line(const std::vector<std::pair<double, double>>& corners, const std::string& colour);
    /// `anchor` is "start", "middle" or "end".
    void text(double x, double y, const std::string& words, const char* anchor = "start");
    [[nodiscard]] std::string finished() const { return text_ + "</svg>\n"; }

private:
    std::string text_;
};

}  // namespace inlay
