#pragma once
// The names of what `inlay bench`, `compare` and `simulate` can time.

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "interfaces/routines/list.hpp"

namespace inlay::driver {

/// HPL's solve is no routine of the library. It does not keep L, so it swaps no rows there.
inline constexpr const char* hpl_solve_name = "hpl";

inline std::vector<std::string> names_of_timed_work() {
    std::vector<std::string> names{hpl_solve_name};
    names.insert(names.end(), routines::names.begin(), routines::names.end());
    return names;
}

/// The keys of a result that say what was timed. In older results of `compare` and `simulate`,
/// "getrf" is HPL's solve. They have no "keeps_l", and that tells them from these.
inline nlohmann::json describe_timed_work(const std::string& name) {
    nlohmann::json keys{{"routine", name}};
    if (name == "getrf" || name == hpl_solve_name) keys["keeps_l"] = name == "getrf";
    return keys;
}

}  // namespace inlay::driver
