#pragma once
// Reading the JSON files that people write.

#include <fmt/ranges.h>

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>

#include "runtime/base/error.hpp"

namespace inlay {

/// Throws if it is nested far deeper than any format: to copy or to print a value recurses.
inline void require_shallow(const nlohmann::json& value, int depth = 0) {
    constexpr int deepest = 64;
    if (!value.is_structured()) return;
    require(depth < deepest, "its lists and objects are nested over {} deep", deepest);
    for (const auto& member : value) require_shallow(member, depth + 1);
}

/// Of a text or a stream that comes from outside.
nlohmann::json parse_shallow(auto& input) {
    nlohmann::json document = nlohmann::json::parse(input);
    require_shallow(document);
    return document;
}

inline bool has_format_1(const nlohmann::json& document) {
    return document.contains("format") && document["format"] == 1;
}

/// Whether it is a whole number from 0 and under `count`. Some writers give it a point.
inline bool is_a_place(const nlohmann::json& value, std::size_t count) {
    return value.is_number() && value >= 0 && value < count && value == value.get<std::size_t>();
}

/// Returns `read(document)` for a file of format 1. `what` names the kind of file in any error.
template <class Read>
auto read_json_file(const char* what, const std::string& path, Read read) {
    try {
        std::ifstream file(path);
        require(file.is_open(), "there is no such file");
        const auto document = parse_shallow(file);
        require(has_format_1(document), "it must have \"format\": 1");
        return read(document);
    } catch (const std::exception& error) {
        fail(Fault::io, "cannot read the {} {}: {}", what, path, error.what());
    }
}

/// A misspelt key would otherwise leave its default in force.
inline void require_keys_among(const nlohmann::json& object,
                               std::initializer_list<std::string_view> known) {
    require(object.is_object(), "{:.40} is not an object", object.dump());
    for (const auto& entry : object.items()) {
        if (std::ranges::count(known, entry.key()) > 0) continue;
        fail(Fault::invalid_argument, "the key '{}' is none of {}", entry.key(),
             fmt::join(known.begin(), known.end(), ", "));
    }
}

/// Calls `read(entry, number)` for each entry of a list, and names the entry in any error.
template <class Read>
void for_each_entry(const nlohmann::json& object, const char* key, Read read) {
    require(object.contains(key) && object[key].is_array(), "it has no list '{}'", key);
    for (Index number = 0; const auto& entry : object[key]) {
        try {
            read(entry, number);
        } catch (const std::exception& error) {
            fail(Fault::io, "{}[{}]: {}", key, number, error.what());
        }
        ++number;
    }
}

/// The value of a key, which may be absent.
template <class Number>
Number number_at(const nlohmann::json& object, const char* key, Number fallback, double least,
                 double most) {
    if (!object.contains(key)) return fallback;
    const nlohmann::json& value = object[key];
    constexpr bool whole = std::is_integral_v<Number>;
    require(value.is_number() && value >= least && value <= most &&
                (!whole || value == double(value.get<Number>())),
            "'{}' must be a {}number from {:g} to {:g}", key, whole ? "whole " : "", least, most);
    return value.get<Number>();
}

}  // namespace inlay
