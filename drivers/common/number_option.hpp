#pragma once
// Every numeric option of our programs. CLI11's own ranges let NaN through.

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <cmath>

namespace inlay::driver {

/// The values that an option takes.
struct Numbers {
    double least;
    double most;
    const char* placeholder = "n";  ///< For the help.
    CLI::Validator units{};
};

inline Numbers sizes_in_bytes(double least = 1) {
    return {least, 1e15, "SIZE", CLI::AsSizeValue(false).description("")};
}

template <class Value>
CLI::Option* add_number(CLI::App& app, const std::string& name, Value& value,
                        const std::string& help, const Numbers& numbers) {
    const auto in_range = [least = numbers.least, most = numbers.most](const std::string& text) {
        double number = 0;
        if (!CLI::detail::lexical_cast(text, number) || std::isnan(number) || number < least ||
            number > most)
            throw CLI::ValidationError(
                fmt::format("'{}' is not a number from {:.10g} to {:.10g}", text, least, most));
        return fmt::to_string(number);  // as CLI11 would take 010 for eight
    };
    // The last transform is applied first.
    return app.add_option(name, value, help)
        ->transform(in_range)
        ->transform(numbers.units)
        ->type_name(numbers.placeholder);
}

/// The same for a list, with commas.
template <class Value>
CLI::Option* add_numbers(CLI::App& app, const std::string& name, std::vector<Value>& values,
                         const std::string& help, const Numbers& numbers) {
    return add_number(app, name, values, help, numbers)
        ->delimiter(',')
        ->allow_extra_args(false)
        ->type_name(fmt::format("{0},{0}", numbers.placeholder));
}

}  // namespace inlay::driver
