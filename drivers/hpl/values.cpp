#include "drivers/hpl/values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <iterator>
#include <regex>
#include <sstream>

namespace inlay::hpl {
namespace {

bool matches(const std::string& text, const std::regex& pattern) {
    constexpr std::size_t longest = 256;  // std::regex recurses once for each character
    return text.size() <= longest && std::regex_match(text, pattern);
}

bool starts_like_number(const std::string& word) {
    const std::size_t digit = word.find_first_not_of("+-.");
    return digit <= 2 && std::isdigit(static_cast<unsigned char>(word[digit])) != 0;
}

/// The words before the label, with commas and semicolons resolved.
std::vector<std::string> value_words(const std::string& line, Index wanted, bool large,
                                     IntegerList& list) {
    static const std::regex thousands(R"(\d{1,3}(,\d{3})+[,;]?)");
    std::vector<std::string> words = split_words(line.substr(0, line.find_first_of("#!")));
    const auto label = std::find_if_not(words.begin(), words.end(), starts_like_number);
    list.stopped_at = label == words.end() ? "" : *label;
    words.erase(label, words.end());

    std::vector<std::string> values;
    for (std::string word : words) {
        // "1,024" can only be one number. "128,256" is one only if the count leaves no doubt.
        const bool grouped = matches(word, thousands) && (word.find(",0") != std::string::npos ||
                                                          (large && std::ssize(words) >= wanted));
        if (grouped && (word.back() == ',' || word.back() == ';')) word.pop_back();
        if (!grouped && word.find_first_of(",;") < word.size() - 1 && std::ssize(values) < wanted) {
            list.notes.push_back(fmt::format("'{}' is read as a list", word));
        }
        std::replace_if(
            word.begin(), word.end(), [](char c) { return c == ',' || c == ';'; },
            grouped ? '_' : ' ');
        for (const std::string& value : split_words(word)) values.push_back(value);
    }
    return values;
}

}  // namespace

std::vector<std::string> split_words(const std::string& line) {
    std::istringstream in(line);
    return {std::istream_iterator<std::string>(in), {}};
}

std::optional<double> parse_real(std::string text) {
    std::replace(text.begin(), text.end(), ',', '.');
    const char* begin = text.data() + (text.starts_with('+') ? 1 : 0);
    double value = 0;
    const auto [end, error] = std::from_chars(begin, text.data() + text.size(), value);
    if (error != std::errc{} || *end != '\0' || !std::isfinite(value)) return {};
    return value;
}

std::optional<Index> parse_integer(std::string text) {
    static const std::regex grouped(R"(\d{1,3}([_']\d{3})+)");
    static const std::regex dotted_thousands(R"([1-9]\d{0,2}\.\d{3})");
    if (matches(text, grouped)) std::erase_if(text, [](char c) { return c == '_' || c == '\''; });
    if (matches(text, dotted_thousands) || text.find(',') != std::string::npos) return {};
    constexpr double largest_exact = 0x1p53;
    const auto value = parse_real(text);
    if (!value || *value != std::floor(*value) || std::abs(*value) > largest_exact) return {};
    return Index(*value);
}

IntegerList read_integers(const std::string& line, Index wanted, bool large) {
    static const std::regex plain(R"([+-]?\d+(\.0*)?)");
    static const std::regex glued_label(R"((\d+)[A-Za-z(][A-Za-z(),.=>]+)");
    static const std::regex stray_thousands(R"(0\d\d)");
    static const std::regex spaced_thousands(R"(\d{1,3} \d{3})");
    IntegerList list;
    for (const std::string& word : value_words(line, wanted, large, list)) {
        if (large && !list.values.empty() && matches(word, stray_thousands)) {
            list.fault = fmt::format("'{} {}' may be one number or two; write it without a space",
                                     list.values.back(), word);
        }
        if (list.fault) break;
        if (std::ssize(list.values) == wanted) {
            const std::string both = fmt::format("{} {}", list.values.back(), word);
            if (large && matches(both, spaced_thousands) && line.find(both) != std::string::npos)
                list.notes.push_back(fmt::format(
                    "'{}' is read as {} and a spare value; write one number without a space", both,
                    list.values.back()));
            break;
        }
        const bool glued = matches(word, glued_label);
        const auto value =
            parse_integer(glued ? word.substr(0, word.find_first_not_of("0123456789")) : word);
        if (!value) {
            list.fault =
                fmt::format("'{:.40}' is not a whole number; write it in plain digits", word);
            break;
        }
        if (!matches(word, plain))
            list.notes.push_back(fmt::format("a value is read as {}", *value));
        list.values.push_back(*value);
    }
    return list;
}

}  // namespace inlay::hpl
