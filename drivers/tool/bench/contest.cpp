#include "drivers/tool/bench/contest.hpp"

#include <algorithm>

#include "codelets/entrywise/row_norms.hpp"

namespace inlay::bench {

double Standing::median_rate() const {
    std::vector<double> sorted = rates;
    std::sort(sorted.begin(), sorted.end());
    return (sorted[sorted.size() / 2] + sorted[(sorted.size() - 1) / 2]) / 2;
}

std::vector<Standing> hold_contest(const std::vector<Contender>& contenders, int rounds) {
    std::vector<Standing> standings(contenders.size());
    for (int round = 0; round < rounds; ++round) {
        for (std::size_t i = 0; i < contenders.size(); ++i) {
            const Sample sample = contenders[i].run();
            Standing& standing = standings[i];
            standing.name = contenders[i].name;
            standing.work = contenders[i].work;
            standing.rates.push_back(contenders[i].work / sample.seconds / 1e9);
            standing.workspace = std::max(standing.workspace, sample.workspace);
            standing.emulated = sample.emulated;
            standing.stages = sample.stages;
            standing.error =
                codelets::join_norms(codelets::VectorNorm::max, standing.error, sample.error);
        }
    }
    return standings;
}

}  // namespace inlay::bench
