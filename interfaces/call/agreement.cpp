#include "interfaces/call/agreement.hpp"

#include <fmt/ranges.h>

#include <array>
#include <sstream>

#include "runtime/base/error.hpp"

namespace inlay::detail {
namespace {

std::int64_t digest(std::string_view bytes) {
    return std::int64_t(std::hash<std::string_view>{}(bytes));
}

}  // namespace

Agreement::Notes Agreement::settle(const Communicator& ranks, const std::optional<Error>& refusal,
                                   Notes notes) const {
    std::string mine = routine_ + std::string(1, '\0');
    for (const auto& [name, value] : terms_) mine += value + '\0';
    // The largest digest is the smallest, whose complement is the largest, only if all are equal.
    std::array<std::int64_t, 5> largest{refusal ? 1 : 0, digest(mine), ~digest(mine), notes[0],
                                        notes[1]};
    try {
        ranks.max(largest);
    } catch (const Error& error) {  // MPI has been finalized
        throw SharedError(error.fault(), fmt::format("{}: {}", routine_, error.what()));
    }
    if (largest[0] == 0 && largest[1] == ~largest[2]) return {largest[3], largest[4]};

    std::istringstream first(ranks.broadcast(mine));
    std::string routine;
    std::getline(first, routine, '\0');
    try {
        ranks.agree([&] {
            if (refusal) throw Error(*refusal);
            if (largest[0] != 0) return;
            require(routine == routine_, "the ranks disagree on the routine: this one calls {}",
                    routine_);
            for (std::string theirs; const auto& [name, value] : terms_) {
                std::getline(first, theirs, '\0');
                require(value == theirs,
                        "the ranks disagree on {}: this one has {}, and rank 0 has {}", name, value,
                        theirs);
            }
            require(first.peek() == EOF, "the ranks disagree on the number of arguments");
        });
    } catch (const Error& error) {
        throw SharedError(error.fault(), (routine.empty() ? "" : routine + ": ") + error.what());
    }
    return {largest[3], largest[4]};
}

std::string text_of(Range range) {
    return fmt::format("[{}, {})", range.begin, range.end);
}
std::string text_of(const Random& random) {
    return fmt::format("{} with seed {}, offset {} and scale {}", text_of(random.kind), random.seed,
                       text_of(random.offset), text_of(random.scale));
}
std::string text_of(const Spectrum& spectrum) {
    if (spectrum.kind == Spectrum::Kind::interval)
        return fmt::format("({}, {}]", text_of(spectrum.above), text_of(spectrum.up_to));
    return spectrum.kind == Spectrum::Kind::all ? "all" : "indices " + text_of(spectrum.places);
}
std::string text_of(const BlockCyclic& spread) {
    return fmt::format("blocks of {} x {} on a {} x {} grid by {} from ({}, {})", spread.row_block,
                       spread.col_block, spread.grid_rows, spread.grid_cols,
                       text_of(spread.rank_order), spread.first_row, spread.first_col);
}
std::string text_of(bool flag) {
    return flag ? "yes" : "no";
}
std::string text_of(Index number) {
    return std::to_string(number);
}
std::string text_of(double number) {
    return fmt::format("{}", number == 0 ? 0 : number);  // -0 is 0
}
std::string text_of(std::complex<double> number) {
    return fmt::format("({}, {})", text_of(number.real()), text_of(number.imag()));
}
std::string text_of(std::span<const Index> numbers) {
    constexpr std::size_t longest_shown = 8;
    if (numbers.size() <= longest_shown) return fmt::format("[{}]", fmt::join(numbers, ", "));
    return fmt::format("{} with {}", numbers.size(), text_of(std::as_bytes(numbers)));
}

std::string text_of(std::span<const std::byte> bytes) {
    return fmt::format(
        "the digest {:x}",
        std::uint64_t(digest({reinterpret_cast<const char*>(bytes.data()), bytes.size()})));
}

}  // namespace inlay::detail
