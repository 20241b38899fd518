#pragma once

#include <array>
#include <complex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "interfaces/memory/enumerators.hpp"
#include "runtime/machine/communicator.hpp"

namespace inlay::detail {

/// What one rank has to say of a collective call, before anything is written.
class Agreement {
public:
    /// An empty name is for a rank that only has an error to report.
    explicit Agreement(const char* routine) : routine_(routine) {}

    /// A value that must be the same on all ranks.
    void add(std::string name, std::string value) {
        terms_.emplace_back(std::move(name), std::move(value));
    }

    /// Throws the same error on all ranks if one has a `refusal`, or if they differ. Otherwise it
    /// takes one reduction, which also finds the largest of each of the `notes`.
    using Notes = std::array<std::int64_t, 2>;
    Notes settle(const Communicator& ranks, const std::optional<Error>& refusal,
                 Notes notes = {}) const;

private:
    using Terms = std::vector<std::pair<std::string, std::string>>;

    const char* routine_;
    Terms terms_;
};

// Values as a message gives them. Unequal values have unequal texts.
template <class Enum>
requires std::is_enum_v<Enum> std::string text_of(Enum value) {
    return enumerators_of<Enum>.names[std::size_t(enumerator<Enum>(int(value)))];
}
std::string text_of(Range range);
std::string text_of(const Random& random);
std::string text_of(const Spectrum& spectrum);
std::string text_of(const BlockCyclic& spread);
std::string text_of(bool flag);
std::string text_of(Index number);
std::string text_of(double number);
std::string text_of(std::complex<double> number);
/// A long list has its length and a digest.
std::string text_of(std::span<const Index> numbers);
std::string text_of(std::span<const std::byte> bytes);

}  // namespace inlay::detail
