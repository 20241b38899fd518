#include "drivers/common/relative_rates.hpp"

#include <algorithm>
#include <map>

namespace inlay::driver {

std::vector<std::optional<double>> relative_rates(const std::vector<Reading>& readings) {
    std::map<std::string, std::vector<std::pair<double, std::size_t>>> kinds;
    for (std::size_t part = 0; part < readings.size(); ++part) {
        const auto& [kind, rate] = readings[part];
        if (rate > 0) kinds[kind].emplace_back(rate, part);
    }
    std::vector<std::optional<double>> relative(readings.size());
    for (auto& [kind, rates] : kinds) {
        if (rates.size() == 1) continue;
        std::ranges::sort(rates);
        const std::size_t middle = (rates.size() - 1) / 2;  // among the others
        for (std::size_t place = 0; place < rates.size(); ++place) {
            const auto [rate, part] = rates[place];
            relative[part] = rate / rates[place <= middle ? middle + 1 : middle].first;
        }
    }
    return relative;
}

}  // namespace inlay::driver
