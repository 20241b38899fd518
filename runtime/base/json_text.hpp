#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

namespace inlay {

/// Text that is not UTF-8, as a file's name may be, is replaced rather than refused.
inline std::string json_text(const nlohmann::json& document, int indent = 2) {
    return document.dump(indent, ' ', false, nlohmann::json::error_handler_t::replace);
}

/// The same, on one line.
inline std::string json_line(const nlohmann::json& document) {
    return json_text(document, -1);
}

/// Every rank's record. Collective.
template <class Record>
std::vector<Record> all_gather_records(const auto& ranks, const Record& own) {
    std::vector<Record> all;
    for (const std::string& text : ranks.all_gather(json_line(own)))
        all.push_back(nlohmann::json::parse(text));
    return all;
}

}  // namespace inlay
