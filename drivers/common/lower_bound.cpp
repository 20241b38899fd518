#include "drivers/common/lower_bound.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

namespace inlay::driver {
namespace {

std::vector<const Timeline::Run*> in_order_of_submission(const Timeline& timeline) {
    std::vector<const Timeline::Run*> runs;
    runs.reserve(timeline.runs.size());
    for (const Timeline::Run& run : timeline.runs) runs.push_back(&run);
    std::ranges::sort(runs, {}, &Timeline::Run::id);
    return runs;
}

}  // namespace

// It climbs the program's dual. Give each class's time a price, and let each task go where it is
// cheapest: no schedule can be shorter than that bill over the price of all the devices' time.
// So any prices give a bound. They rise for the classes that get too much work.
double area_bound(const TaskKinds& kinds, const std::vector<int>& devices) {
    constexpr int rounds = 800;
    constexpr double cooling = 0.985;
    std::vector<double> prices(devices.size(), 1);
    double best = 0;
    double step = 1;
    for (int round = 0; round < rounds && !kinds.empty(); ++round, step *= cooling) {
        std::vector<double> loads(devices.size());
        for (const auto& [seconds, count] : kinds) {
            std::size_t cheapest = 0;
            for (std::size_t i = 1; i < devices.size(); ++i) {
                if (prices[i] * seconds[i] < prices[cheapest] * seconds[cheapest]) cheapest = i;
            }
            loads[cheapest] += count * seconds[cheapest];
        }
        double bill = 0;
        double price_of_all = 0;
        for (std::size_t i = 0; i < devices.size(); ++i) {
            bill += prices[i] * loads[i];
            price_of_all += prices[i] * devices[i];
        }
        if (bill == 0) break;
        const double bound = bill / price_of_all;
        best = std::max(best, bound);
        for (std::size_t i = 0; i < devices.size(); ++i) {
            if (devices[i] > 0)
                prices[i] *= std::exp(step * std::min(1.0, loads[i] / devices[i] / bound - 1));
        }
    }
    return best;
}

double critical_path_bound(const Timeline& timeline) {
    std::unordered_map<Index, double> path_to;
    double longest = 0;
    for (const Timeline::Run* run : in_order_of_submission(timeline)) {
        double before = 0;
        for (const Index earlier : run->predecessors) before = std::max(before, path_to[earlier]);
        path_to[run->id] = before + std::min(run->quickest, run->end - run->start);
        longest = std::max(longest, path_to[run->id]);
    }
    return longest;
}

double least_traffic(const Timeline& timeline, double capacity, bool one_product) {
    std::set<Index> made_or_counted;
    double inputs = 0;
    double flops = 0;
    double entry_bytes = sizeof(double);
    for (const Timeline::Run* run : in_order_of_submission(timeline)) {
        if (!run->work) continue;
        const bool only_gpus = std::isinf(run->occupancy.front());
        if (only_gpus) flops += run->flops;
        entry_bytes = std::min<double>(entry_bytes, run->work->cost.real_bytes);
        for (const Work::Use& use : run->work->uses) {
            if (!only_gpus && use.mode == Mode::read) continue;
            const bool first = made_or_counted.insert(use.data).second;
            if (first && only_gpus && use.mode != Mode::write) inputs += double(use.bytes);
        }
    }
    // The inputs that were not there at the start must come at least once.
    const double once = std::max(0.0, inputs - capacity);
    if (!one_product || capacity == 0) return once;
    // A product reads at least 2 m n k / sqrt(M) - 2 M entries into a memory of M, and here up to
    // M may be there at the start.
    const double entries = capacity / entry_bytes;
    return std::max(once, entry_bytes * (flops / std::sqrt(entries) - 3 * entries));
}

}  // namespace inlay::driver
