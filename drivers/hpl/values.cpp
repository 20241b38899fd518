#include "drivers/hpl/values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <iterator>
#include <map>
#include <regex>
#include <sstream>

#include "runtime/base/error.hpp"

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

/// Thousands may be set apart in any way that leaves no doubt.
double read_number(std::string number) {
    static const std::regex doubtful(R"([1-9]\d{0,2},\d{3})");
    static const std::vector<std::pair<std::regex, std::string_view>> groupings{
        {std::regex(R"([1-9]\d{0,2}([ _']\d{3})+([.,]\d+)?)"), " _'"},
        {std::regex(R"([1-9]\d{0,2}(,\d{3})+(\.\d+)?)"), ","},
        {std::regex(R"([1-9]\d{0,2}(\.\d{3})+(,\d+|\.\d{3}))"), "."}};
    require(!matches(number, doubtful),
            "the comma of '{}' may stand for thousands or for a point; write it without one",
            number);
    for (const auto& [pattern, separators] : groupings) {
        if (!matches(number, pattern)) continue;
        for (const char separator : separators) std::erase(number, separator);
        break;
    }
    const auto value = parse_real(number);
    require(value >= 0, "'{:.40}' is not a number from 0 up", number);
    return *value;
}

/// As Slurm has it: 8:00:00, 2-12:00:00 or 2-12.
std::optional<double> read_clock(const std::string& text) {
    static const std::regex clock(R"((?:(\d{1,6})-)?(\d{1,6})(?::([0-5]?\d))?(?::([0-5]?\d))?)");
    std::smatch parts;
    if (text.find_first_of(":-") == std::string::npos || !std::regex_match(text, parts, clock))
        return {};
    require(parts[1].matched || parts[4].matched,
            "'{0}' may be hours or minutes; write {0}:00 or 0:{0}", text);
    const auto part = [&](int number) { return parse_real(parts[number]).value_or(0); };
    return ((part(1) * 24 + part(2)) * 60 + part(3)) * 60 + part(4);
}

/// The unit's factor, if it is one of this quantity's.
std::optional<double> factor_of(const std::string& unit, Quantity quantity) {
    static const std::map<std::string, double> times{{"ns", 1e-9}, {"us", 1e-6}, {"ms", 1e-3},
                                                     {"s", 1},     {"m", 60},    {"min", 60},
                                                     {"h", 3600},  {"d", 86400}};
    static const std::regex size("([kmgtp]?)(i?)b?", std::regex::icase);
    static const std::regex flops("([kmgtpe]?)()(f|flops?|flops?/s)?", std::regex::icase);
    // A lone b after a small prefix is as often meant for bytes as for bits.
    static const std::regex bytes("([kKmMgGtT]?)(i?)(|B|Bps|B/s|[Bb]ytes?/s)");
    static const std::regex bits("(?![mgt]b(?:/s)?$)([kKmMgGtT]?)(i?)(b|bps|b/s|[Bb]its?(/s)?)");
    std::string small = unit;
    for (char& letter : small) letter = char(std::tolower(static_cast<unsigned char>(letter)));
    if (quantity == Quantity::time)
        return times.contains(small) ? std::optional(times.at(small)) : std::nullopt;

    std::smatch parts;
    const bool in_bits = quantity == Quantity::byte_rate && std::regex_match(unit, parts, bits);
    const std::regex& pattern = quantity == Quantity::size        ? size
                                : quantity == Quantity::flop_rate ? flops
                                                                  : bytes;
    if (!in_bits && !std::regex_match(unit, parts, pattern)) return {};
    const auto power = parts[1].length() == 0 ? 0 : 1 + std::string_view("kmgtpe").find(small[0]);
    const bool binary = quantity == Quantity::size || parts[2].length() > 0;
    return std::pow(binary ? 1024 : 1000, power) / (in_bits ? 8 : 1);
}

}  // namespace

std::vector<std::string> split_lines(const std::string& text, const std::string& file_name) {
    require(text.find('\0') == std::string::npos,
            "{}, line 1: this is binary or UTF-16; save it as plain text in UTF-8", file_name);
    // No-break and thin spaces, in UTF-8 or Latin-1, come with files copied from web pages. Other
    // UTF-8 sequences are matched too, so that their bytes are left alone.
    static const std::regex odd_space(
        "\xC2\xA0|\xE2\x80[\x87\x89\xAF]|([\xC2-\xF4][\x80-\xBF]{1,3})|\xA0");
    std::string plain;
    auto rest = text.begin();
    for (std::sregex_iterator match(text.begin(), text.end(), odd_space), end; match != end;
         ++match) {
        plain.append(rest, (*match)[0].first).append((*match)[1].matched ? match->str() : " ");
        rest = (*match)[0].second;
    }
    plain.append(rest, text.end());
    if (plain.starts_with("\xEF\xBB\xBF")) plain.erase(0, 3);  // a byte-order mark

    static const std::regex line_end("\r*\n|\r");  // one file may have several kinds
    std::istringstream in(std::regex_replace(plain, line_end, "\n"));
    std::vector<std::string> lines;
    for (std::string line; std::getline(in, line);) lines.push_back(line);
    while (!lines.empty() && split_words(lines.back()).empty()) lines.pop_back();
    return lines;
}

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

double parse_quantity(const std::string& text, Quantity quantity, bool needs_unit) {
    constexpr std::array examples{"8", "512 GiB", "25 GB/s or 200 Gb/s", "40 Tflop/s",
                                  "90s, 2h or 1:30:00"};
    const char* const example = examples.at(std::size_t(quantity));
    if (quantity == Quantity::count) {
        const auto count = parse_integer(text);
        require(count >= 0, "'{:.40}' is not a whole number, such as {}", text, example);
        return double(*count);
    }
    if (const auto seconds = quantity == Quantity::time ? read_clock(text) : std::nullopt)
        return *seconds;
    static const std::regex form(R"(([-+]?[\d.,_' ]*[\d.](?:[eE][-+]?\d+)?)\s*(\D*))");
    require(matches(text, form), "'{:.40}' is not a number with a unit, such as {}", text, example);
    std::smatch parts;
    std::regex_match(text, parts, form);
    const double number = read_number(parts[1]);
    const std::string unit = parts[2];
    if (unit.empty() && (!needs_unit || number == 0)) return number;
    const auto factor = factor_of(unit, quantity);
    // A link of 400G has bits to its vendor.
    const bool says_all = !unit.empty() && (quantity != Quantity::byte_rate || unit.size() > 1);
    require(factor && (says_all || !needs_unit), "'{:.40}' needs a unit as in {}", text, example);
    return number * *factor;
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
