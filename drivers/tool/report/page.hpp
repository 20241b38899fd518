#pragma once
// One HTML page, which needs no other file.

#include "drivers/acceptance/directory.hpp"

namespace inlay::report {

std::string page_on(const acceptance::Directory& directory);

/// For one acceptance's directory, or for result files. Of those, it has the verdict on each, the
/// details of the latest, and what has changed since each of the others.
void write_page(const std::vector<std::string>& results, const std::string& page_file);

}  // namespace inlay::report
