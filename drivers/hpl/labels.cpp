#include "drivers/hpl/labels.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "drivers/hpl/values.hpp"

namespace inlay::hpl {
namespace {

struct Field {
    std::string_view label;  // its first word in netlib's file, which nearly all others copy
    int line;
};
constexpr std::array<Field, 17> fields{{{"Ns", 6},
                                        {"NBs", 8},
                                        {"PMAP", 9},
                                        {"Ps", 11},
                                        {"Qs", 12},
                                        {"threshold", 13},
                                        {"PFACTs", 15},
                                        {"NBMINs", 17},
                                        {"NDIVs", 19},
                                        {"RFACTs", 21},
                                        {"BCASTs", 23},
                                        {"DEPTHs", 25},
                                        {"SWAP", 26},
                                        {"swapping", 27},
                                        {"L1", 28},
                                        {"U", 29},
                                        {"Equilibration", 30}}};

std::string label_of(const std::string& line) {
    for (const std::string& word : split_words(line)) {
        if (std::isalpha(static_cast<unsigned char>(word.front())) != 0) return word;
    }
    return {};
}

}  // namespace

// One odd label may be a slip. Two that are out by the same number of lines are not.
std::optional<std::string> shifted_lines(const std::vector<std::string>& lines) {
    std::vector<std::string> labels(lines.size());
    std::transform(lines.begin(), lines.end(), labels.begin(), label_of);
    Field first{};  // of the shifted ones
    int shift = 0;
    std::vector<std::string_view> absent;
    for (const Field& field : fields) {
        const bool in_place =
            field.line <= std::ssize(labels) && labels[field.line - 1] == field.label;
        const auto found = std::find(labels.begin(), labels.end(), field.label);
        const int line = int(found - labels.begin()) + 1;
        if (in_place) {
            shift = 0;
            absent.clear();
        } else if (found == labels.end()) {
            if (shift == 0) absent.push_back(field.label);
        } else if (line - field.line != shift) {
            first = field;
            shift = line - field.line;
        } else {
            const bool names_them = shift < 0 && !absent.empty();
            return fmt::format(
                "line {}: its label, {}, belongs on line {}, so {} line{} above it {} {}{}",
                first.line + shift, first.label, first.line, std::abs(shift),
                std::abs(shift) == 1 ? "" : "s", std::abs(shift) == 1 ? "seems" : "seem",
                shift < 0 ? "to be missing" : "to be extra",
                names_them ? fmt::format(" (no line is labelled {})", fmt::join(absent, " or "))
                           : "");
        }
    }
    return {};
}

}  // namespace inlay::hpl
