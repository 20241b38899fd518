#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace inlay::report {

/// A result file of `inlay-hpl`, from any release.
struct Record {
    std::string path;
    nlohmann::json file;
    nlohmann::json verdict;  ///< Made anew from its runs: the first release's files have none.
};

/// Throws an Error that names the file and what is wrong with it.
Record read_record(const std::string& path);

}  // namespace inlay::report
