#pragma once

#include <string>
#include <vector>

namespace inlay::report {

/// Writes one HTML page, which needs no other file. It has the verdict on each of these result
/// files, the details of the latest, and what has changed since each of the others.
void write_page(const std::vector<std::string>& result_files, const std::string& page_file);

}  // namespace inlay::report
