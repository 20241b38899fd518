#include "drivers/tool/report/html.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <span>

#include "runtime/trace/svg.hpp"

namespace inlay::report {
namespace {

constexpr const char* style = R"(<style>
body { font: 15px/1.45 sans-serif; color: #222; background: white; max-width: 72em; margin: 2em auto; padding: 0 1em }
h2 { margin: 1.4em 0 .4em }
table { border-collapse: collapse; margin: .6em 0; display: block; overflow-x: auto }
th, td { text-align: left; vertical-align: top; padding: .25em 1.2em .25em 0; border-bottom: 1px solid #ddd }
td:first-child { min-width: 6em }
td ul { margin: 0; padding-left: 1em }
svg { vertical-align: middle; max-width: 100% }
summary { cursor: pointer; color: #1f5f9a }
pre { background: #f4f4f4; padding: .6em 1em; white-space: pre-wrap }
.figures { font-size: .9em; white-space: nowrap }
.verdict { margin: .6em 0; padding: .5em 1em; border-left: 6px solid #e08214; background: #fdf3e4 }
.verdict.whole { font-size: 1.3em }
.verdict.passed { border-color: #2e8b57; background: #e9f5ee }
.verdict.failed { border-color: #c62828; background: #fbeaea }
</style>)";

std::string elements(const char* tag, const Words& texts) {
    std::string markup;
    for (const std::string& text : texts) markup += element(tag, text);
    return markup;
}

std::string folded(const Words& entries, std::size_t shown, const std::string& start,
                   const char* end) {
    const auto enclose = [&](std::span<const std::string> some) {
        return some.empty() ? "" : fmt::format("{}{}{}\n", start, fmt::join(some, ""), end);
    };
    const std::span all(entries);
    if (all.size() <= shown + shown / 2) return enclose(all);
    return fmt::format("{}<details><summary>{} more</summary>{}</details>\n",
                       enclose(all.first(shown)), all.size() - shown, enclose(all.subspan(shown)));
}

}  // namespace

std::string element(const char* tag, const std::string& text) {
    return fmt::format("<{0}>{1}</{0}>\n", tag, as_markup_text(text));
}

std::string row(const Words& texts, const std::string& last_cell) {
    return fmt::format("<tr>{}{}</tr>\n", elements("td", texts),
                       last_cell.empty() ? "" : "<td>" + last_cell + "</td>");
}

std::string table(const Words& headings, const Words& rows) {
    constexpr std::size_t shown = 12;
    return folded(rows, shown,
                  headings.empty() ? "<table>" : "<table><tr>" + elements("th", headings) + "</tr>",
                  "</table>");
}

std::string list_of(const Words& texts) {
    constexpr std::size_t shown = 4;
    Words items;
    for (const std::string& text : texts) items.push_back(element("li", text));
    return folded(items, shown, "<ul>", "</ul>");
}

std::string section(const std::string& heading, const std::string& markup) {
    return markup.empty() ? "" : element("h2", heading) + markup;
}

std::string whole_page(const std::string& title, const std::string& markup) {
    return fmt::format(
        "<!DOCTYPE html>\n<html lang=\"en\"><head><meta "
        "charset=\"utf-8\"/>{}{}</head><body>\n{}{}</body></html>\n",
        element("title", title), style, element("h1", title), markup);
}

}  // namespace inlay::report
