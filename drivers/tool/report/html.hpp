#pragma once
// All text reaches the page through these, and stays text.

#include <map>
#include <string>
#include <vector>

namespace inlay::report {

using Words = std::vector<std::string>;

std::string element(const char* tag, const std::string& text);
/// `last_cell` is markup, such as a chart.
std::string row(const Words& texts, const std::string& last_cell = "");

/// These two show their first few entries, and fold the rest away. With none, they are empty.
std::string table(const Words& headings, const Words& rows);
std::string list_of(const Words& texts);

/// Rows that stand in the order of their keys.
template <class Key>
using Rows = std::multimap<Key, std::string>;
template <class Key>
std::string table(const Words& headings, const Rows<Key>& rows) {
    Words in_order;
    for (const auto& [key, markup] : rows) in_order.push_back(markup);
    return table(headings, in_order);
}

/// Empty if `markup` is.
std::string section(const std::string& heading, const std::string& markup);
std::string whole_page(const std::string& title, const std::string& markup);

}  // namespace inlay::report
