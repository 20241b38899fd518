#pragma once

#include <string>
#include <vector>

#include "drivers/common/layout.hpp"

namespace inlay::hpl {

/// The fields that select netlib's algorithms. Here they only name a run.
struct Variant {
    Index depth = 0;
    Index broadcast = 0;
    Index recursive_factor = 0;
    Index panel_factor = 0;
    Index smallest_block = 0;
    Index divisions = 0;
};

/// An HPL.dat. The defaults stand in where there is no file.
struct Input {
    static constexpr Index to_stdout = 6;
    static constexpr Index to_stderr = 7;

    std::string output_file = "HPL.out";
    Index device = to_stdout;
    std::vector<Index> orders;
    std::vector<Index> blocks;
    Layout mapping = Layout::row_major;
    std::vector<GridSize> grids;
    double threshold = 16;
    std::vector<Index> panel_factors{2};
    std::vector<Index> smallest_blocks{4};
    std::vector<Index> divisions{2};
    std::vector<Index> recursive_factors{1};
    std::vector<Index> broadcasts{1};
    std::vector<Index> depths{1};
    Index swap = 2;
    Index swap_threshold = 64;
    Index l1_not_transposed = 0;
    Index u_not_transposed = 0;
    Index equilibration = 1;
    Index alignment = 8;

    driver::Method method = driver::Method::hpl;  ///< Whichever kind of file this came from.
    std::vector<std::string> warnings;

    [[nodiscard]] bool writes_file() const { return device != to_stdout && device != to_stderr; }
    [[nodiscard]] bool checks() const { return threshold > 0; }
    [[nodiscard]] Index variant_count() const;
    /// In netlib's order.
    [[nodiscard]] Variant variant(Index number) const;
};

/// The start of the file: enough for its 31 lines.
std::string read_text(const std::string& path);

/// Throws an Error that names the file, the line and the cause. With `mxp`, it also takes
/// rocHPL-MxP's 14 lines.
Input parse_input(const std::string& text, const std::string& file_name, bool mxp = false);

}  // namespace inlay::hpl
