#include "codelets/ldl/ldl_pivots.hpp"

#include <numeric>
#include <utility>

#include "runtime/base/error.hpp"
#include "runtime/base/scalar.hpp"

namespace inlay::codelets {

std::optional<std::string> LdlPivots::fault_in(Triangle triangle, std::span<const Index> pivots) {
    const Index order = std::ssize(pivots);
    const bool lower = triangle == Triangle::lower;
    const auto at = [&](Index step) { return lower ? step : order - 1 - step; };
    for (Index step = 0; step < order; ++step) {
        const Index j = at(step);
        const Index pivot = pivots[j];
        if (pivot < 0) ++step;
        if (pivot < 0 && (step == order || pivots[at(step)] != pivot)) {
            return fmt::format(
                "pivots[{}] is {}, so the {} must be the same, for a block of order 2", j, pivot,
                lower ? "next" : "one before");
        }
        const Index least = lower ? at(step) + 1 : 1;
        const Index most = lower ? order : at(step) + 1;
        if (const Index row = std::abs(std::max(pivot, -order - 1)); row < least || row > most)
            return fmt::format("pivots[{}] is {}, outside rows {} to {}", j, pivot, least, most);
    }
    return {};
}

void LdlPivots::check(Triangle triangle, std::span<const Index> pivots) {
    if (const auto fault = fault_in(triangle, pivots)) fail(Fault::invalid_argument, "{}", *fault);
}

std::shared_ptr<const LdlPivots> LdlPivots::of(Triangle triangle, std::span<const Index> pivots,
                                               Index width) {
    check(triangle, pivots);
    const int order = narrow(pivots.size());
    const int direction = triangle == Triangle::lower ? 1 : -1;
    LdlPivots all{triangle, std::vector<LdlColumn>(order)};
    std::vector<int> origin(order);  // of what is in each row, since the panel began
    std::iota(origin.begin(), origin.end(), 0);
    const auto remains = [&](int j) { return j >= 0 && j < order; };
    for (int next = direction > 0 ? 0 : order - 1; remains(next);) {
        const int first = next;
        while (remains(next) && std::abs(next - first) < width) {
            const int last = pivots[next] < 0 ? next + direction : next;
            const int partner = int(std::abs(pivots[next])) - 1;
            all.columns[next] = {.mate = last, .partner = partner};
            all.columns[last] = {.mate = next, .partner = partner};
            std::swap(origin[last], origin[partner]);
            next = last + direction;
        }
        const int begin = direction > 0 ? first : next + 1;
        const int end = direction > 0 ? next : first + 1;
        for (int j = begin; j < end; ++j) {
            LdlColumn& column = all.columns[j];
            column.begin = begin;
            column.end = end;
            column.source = origin[j];
            const int row = column.partner;
            if ((row >= begin && row < end) || origin[row] == row) continue;
            column.displaced = row;
            column.filler = std::exchange(origin[row], row);
        }
        all.panels.push_back({begin, end});
        all.widest = std::max<Index>(all.widest, end - begin);
    }
    return std::make_shared<const LdlPivots>(std::move(all));
}

}  // namespace inlay::codelets
