#pragma once
// Options whose values may have units.

#include "drivers/common/number_option.hpp"
#include "drivers/hpl/values.hpp"
#include "runtime/base/error.hpp"

namespace inlay::hpl {

/// CLI11 names the option in its own errors only.
auto for_option(const auto& read) {
    try {
        return read();
    } catch (const Error& error) {
        throw CLI::ValidationError(error.what());
    }
}

inline driver::Numbers with_units(driver::Numbers numbers, Quantity quantity) {
    const auto in_base_units = [quantity](std::string& text) {
        text = fmt::to_string(for_option([&] { return parse_quantity(text, quantity, false); }));
        return std::string();
    };
    numbers.units = CLI::Validator(in_base_units, "");
    return numbers;
}

}  // namespace inlay::hpl
