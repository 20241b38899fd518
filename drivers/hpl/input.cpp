#include "drivers/hpl/input.hpp"

#include <cerrno>
#include <cstring>
#include <fstream>
#include <limits>

#include "drivers/hpl/labels.hpp"
#include "drivers/hpl/values.hpp"
#include "runtime/base/error.hpp"

namespace inlay::hpl {
namespace {

constexpr std::size_t most_bytes = 1 << 16;
constexpr Index most_values = 64;  // netlib stops at 20
constexpr int last_line = 31;
constexpr int last_list_line = 25;
constexpr Index no_limit = std::numeric_limits<Index>::max();

/// Reads the lines in turn, as netlib does, and knows where it is for messages.
class Reader {
public:
    Reader(std::vector<std::string> lines, std::string file, std::vector<std::string>& warnings)
        : lines_(std::move(lines)), file_(std::move(file)), warnings_(warnings) {}

    [[nodiscard]] bool at_end() const { return line_ >= std::ssize(lines_); }

    const std::string& next(const char* what) {
        const bool missing = at_end();
        ++line_;
        if (missing) refuse(fmt::format("the file ends before {}; an HPL.dat has 31 lines", what));
        return lines_[line_ - 1];
    }

    [[noreturn]] void refuse(const std::string& cause) const {
        fail(Fault::invalid_argument, "{}, line {}: {}{}", file_, line_, cause,
             shift_ ? ". See " + *shift_ : "");
    }
    /// Before the first line: it is the likely cause of whatever else is wrong.
    void check_labels() {
        shift_ = shifted_lines(lines_);
        if (shift_)
            warnings_.push_back(fmt::format(
                "{}, {}; the lines are read by position, as netlib does", file_, *shift_));
    }
    void warn(const std::string& cause) {
        warnings_.push_back(fmt::format("{}, line {}: {}", file_, line_, cause));
    }

    /// At least one value, and at most `count`.
    std::vector<Index> up_to(Index count, const char* what, Index least, Index most = no_limit,
                             bool large = false) {
        const IntegerList list = read_integers(next(what), count, large);
        if (list.fault) refuse(fmt::format("{}: {}", what, *list.fault));
        if (list.values.empty()) {
            refuse(fmt::format(
                "expected {}, found {}", what,
                list.stopped_at.empty() ? "no value" : fmt::format("'{:.40}'", list.stopped_at)));
        }
        for (const std::string& note : list.notes) warn(fmt::format("{}: {}", what, note));
        for (const Index value : list.values) {
            if (value < least)
                refuse(fmt::format("{} must be at least {}, not {}", what, least, value));
            if (value > most)
                refuse(fmt::format("{} must be at most {}, not {}", what, most, value));
        }
        return list.values;
    }

    Index count(const char* of) {
        return up_to(1, fmt::format("the count of {}", of).c_str(), 1, most_values).front();
    }

    /// Netlib reads a missing value as 0, so a short list is an error where 0 would be one.
    std::vector<Index> exactly(Index count, const char* what, Index least, Index most = no_limit) {
        std::vector<Index> values = up_to(count, what, least, most);
        if (std::ssize(values) < count) {
            const std::string cause = shortfall(count, what, values);
            if (least > 0) refuse(cause);
            warn(cause + "; the rest are taken as 0, as netlib does");
            values.resize(count);
        }
        return values;
    }

    /// Codes from 0 to `most`; any other stands for `otherwise`.
    std::vector<Index> codes(Index count, const char* what, Index most, Index otherwise) {
        std::vector<Index> values = exactly(count, what, -no_limit);
        for (Index& value : values) {
            if (value >= 0 && value <= most) continue;
            warn(fmt::format("{} {} is unknown, and taken as {}", what, value, otherwise));
            value = otherwise;
        }
        return values;
    }

    static std::string shortfall(Index count, const char* what, const std::vector<Index>& values) {
        return fmt::format("the count asks for {} values of {}, and the line has {}", count, what,
                           values.size());
    }

private:
    std::vector<std::string> lines_;
    std::string file_;
    std::vector<std::string>& warnings_;
    std::optional<std::string> shift_;
    int line_ = 0;
};

std::string first_word(const std::string& line) {
    const auto words = split_words(line);
    return words.empty() ? "" : words.front();
}

void read_output(Reader& in, Input& input) {
    in.next("its two title lines");
    in.next("its two title lines");
    input.output_file = first_word(in.next("the output file"));
    const IntegerList device = read_integers(in.next("the output device"), 1, false);
    input.device = device.values.empty() ? 0 : device.values.front();
    if (input.writes_file() && input.output_file.empty()) {
        in.refuse("this device means a file, but line 3 names none");
    }
}

void read_problems(Reader& in, Input& input, bool counts_grids) {
    const Index orders = in.count("Ns");
    input.orders = in.up_to(orders, "N", 0, no_limit, true);
    if (std::ssize(input.orders) < orders) {
        in.warn(Reader::shortfall(orders, "N", input.orders) + "; only those are run");
    }
    if (std::ranges::count(input.orders, 0) > 0) in.warn("N is 0, and such a run solves nothing");
    input.blocks = in.exactly(in.count("NBs"), "NB", 1);
    input.mapping = in.codes(1, "PMAP", 1, 0)[0] == 1 ? Layout::column_major : Layout::row_major;

    constexpr Index longest_side = 1 << 20;
    const Index grids = counts_grids ? in.count("grids") : 1;
    const auto rows = in.exactly(grids, "P", 1, longest_side);
    const auto cols = in.exactly(grids, "Q", 1, longest_side);
    for (Index i = 0; i < grids; ++i) input.grids.push_back({int(rows[i]), int(cols[i])});

    const std::string& line = in.next("the threshold");
    const std::string word = first_word(line.substr(0, line.find_first_of("#!")));
    const auto threshold = parse_real(word);
    if (!threshold) in.refuse(fmt::format("expected the threshold, found '{:.40}'", word));
    input.threshold = *threshold;
}

void read_variants(Reader& in, Input& input) {
    input.panel_factors = in.codes(in.count("PFACTs"), "PFACT", 2, 2);
    input.smallest_blocks = in.exactly(in.count("NBMINs"), "NBMIN", 1);
    input.divisions = in.exactly(in.count("NDIVs"), "NDIV", 2);
    input.recursive_factors = in.codes(in.count("RFACTs"), "RFACT", 2, 2);
    input.broadcasts = in.codes(in.count("BCASTs"), "BCAST", 5, 1);
    input.depths = in.exactly(in.count("DEPTHs"), "DEPTH", 0);
}

void read_switches(Reader& in, Input& input) {
    if (!in.at_end()) input.swap = in.codes(1, "SWAP", 2, 1)[0];
    if (!in.at_end()) {
        input.swap_threshold =
            std::max<Index>(0, in.exactly(1, "the swapping threshold", -no_limit)[0]);
    }
    if (!in.at_end()) input.l1_not_transposed = in.codes(1, "L1", 1, 0)[0];
    if (!in.at_end()) input.u_not_transposed = in.codes(1, "U", 1, 0)[0];
    if (!in.at_end()) input.equilibration = in.codes(1, "EQUIL", 1, 1)[0];
    if (!in.at_end()) input.alignment = in.exactly(1, "the alignment", -no_limit)[0];
    if (input.alignment <= 0) input.alignment = 4;
}

}  // namespace

Index Input::variant_count() const {
    return Index(depths.size() * broadcasts.size() * recursive_factors.size() *
                 panel_factors.size() * smallest_blocks.size() * divisions.size());
}

Variant Input::variant(Index number) const {
    const auto take = [&](const std::vector<Index>& values) {
        const Index value = values[number % std::ssize(values)];
        number /= std::ssize(values);
        return value;
    };
    Variant chosen;
    chosen.divisions = take(divisions);
    chosen.smallest_block = take(smallest_blocks);
    chosen.panel_factor = take(panel_factors);
    chosen.recursive_factor = take(recursive_factors);
    chosen.broadcast = take(broadcasts);
    chosen.depth = take(depths);
    return chosen;
}

std::string read_text(const std::string& path) {
    std::ifstream in(path, std::ios::binary);
    std::string text(most_bytes, '\0');
    if (in) in.read(text.data(), std::streamsize(text.size()));
    if (!in.is_open() || in.bad())
        fail(Fault::io, "cannot read {}: {}", path, std::strerror(errno));
    text.resize(in.gcount());
    return text;
}

Input parse_input(const std::string& text, const std::string& file_name, bool mxp) {
    const std::vector<std::string> lines = split_lines(text, file_name);
    constexpr Index mxp_lines = 14;
    constexpr Index hpl_gpu_lines = 27;
    const bool mxp_dialect = std::ssize(lines) == mxp_lines;
    require(mxp || !mxp_dialect,
            "{}, line 14: the file ends here, as rocHPL-MxP's do, so it needs --mxp; an HPL.dat "
            "has 31 lines",
            file_name);

    Input input;
    Reader in(lines, file_name, input.warnings);
    if (!mxp_dialect) in.check_labels();
    read_output(in, input);
    read_problems(in, input, !mxp_dialect);
    if (mxp_dialect) {
        input.broadcasts = in.codes(in.count("BCASTs"), "BCAST", 5, 1);
        return input;
    }
    read_variants(in, input);
    if (std::ssize(lines) == hpl_gpu_lines) {
        in.next("");
        in.next("");
        in.warn("the file ends here, as hpl-gpu's do; its alignment and seed are ignored");
        return input;
    }
    read_switches(in, input);
    if (std::ssize(lines) >= last_list_line && std::ssize(lines) < last_line) {
        in.warn("the file ends here; the fields up to line 31 have no effect, and take defaults");
    }
    return input;
}

}  // namespace inlay::hpl
