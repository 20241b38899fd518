#pragma once

#include <map>
#include <string>
#include <vector>

namespace inlay::test {

/// An HPL.dat for N = 100 on one rank, with some lines, counted from 1, replaced.
inline std::string hpl_dat(const std::map<int, std::string>& changes = {}, int length = 31,
                           const std::string& line_end = "\n") {
    static const std::vector<std::string> lines{
        "A title",        "More title", "HPL.out file", "6 device", "1 count",  "100 Ns",
        "1 count",        "16 NBs",     "0 PMAP",       "1 count",  "1 Ps",     "1 Qs",
        "16.0 threshold", "1 count",    "2 PFACTs",     "1 count",  "4 NBMINs", "1 count",
        "2 NDIVs",        "1 count",    "1 RFACTs",     "1 count",  "1 BCASTs", "1 count",
        "1 DEPTHs",       "2 SWAP",     "64 threshold", "0 L1",     "0 U",      "1 EQUIL",
        "8 ALIGN"};
    std::string text;
    for (int line = 1; line <= length; ++line) {
        text += (changes.contains(line) ? changes.at(line) : lines.at(line - 1)) + line_end;
    }
    return text;
}

/// Whether an output says so, and lacks what parsers take for the end of a whole run.
inline bool was_cut_short(const std::string& output) {
    const auto has = [&](const char* words) { return output.find(words) != std::string::npos; };
    return has("\nCUT SHORT") && !has("End of Tests") && !has("Finished") &&
           !has("tests completed");
}

}  // namespace inlay::test
