#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

namespace inlay {

/// For the content of an element of SVG or HTML. No bytes can make that ill-formed: what is not
/// UTF-8 is replaced.
std::string as_markup_text(const std::string& words);

/// It follows from the name alone, so it is the same in every chart.
std::string colour_of(std::string_view name);

/// Every chart that Inlay draws. Whatever text it is given stays text, and the frame grows to fit.
class SvgChart {
public:
    /// Its `names` stand at 0, 1, 2 and so on, from the left or the top. With none, it runs from 0
    /// to `most`, and has round numbers as ticks if it has a title.
    struct Scale {
        std::string title{};
        double most = 1;
        std::vector<std::string> names{};
    };
    using Point = std::pair<double, double>;
    static constexpr const char* usual_colour = "#1f77b4";
    static constexpr const char* alarm_colour = "#c62828";

    SvgChart(double width, Scale x, Scale y);
    /// `thickness` is a share of the row.
    void bar(double row, double from, double to, const std::string& fill, double thickness = 0.75);
    /// Dots that fall together are drawn once, so the file does not grow with their number.
    void dot(Point at, const std::string& fill, const std::string& tip = "");
    void line(const std::vector<Point>& corners, const std::string& colour);
    void label(Point left_end, const std::string& words);
    /// Adds the name if it is new, and returns its colour. With no `colour`, one is chosen.
    std::string legend(const std::string& name, std::string colour = "");
    [[nodiscard]] std::string finished() const;

private:
    /// From the plot's top left corner. `box` and `text` take pixels.
    [[nodiscard]] Point pixel_of(Point at) const;
    void box(double x, double y, double width, double height, const std::string& fill,
             const std::string& tip = "");
    /// `before` is the share of the text that stands left of x: 0, a half or 1.
    void text(double x, double y, const std::string& words, double before = 0);

    Scale x_, y_;
    double width_, height_;
    double left_ = 0, top_ = 0, right_ = width_, bottom_ = height_;  ///< Of all that is drawn.
    Point next_in_legend_;
    std::map<std::string, std::string> colours_;
    std::set<std::tuple<long, long, std::string>> dots_;
    std::string elements_;
};

}  // namespace inlay
