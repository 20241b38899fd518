#pragma once

#include <string>
#include <vector>

namespace inlay::report {

/// Writes one HTML page, which needs no other file, on the latest of these result files and on what
/// has changed since each of the others.
void write_page(const std::vector<std::string>& result_files, const std::string& page_file);

}  // namespace inlay::report
