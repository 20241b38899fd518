#include "codelets/eigen/secular.hpp"

#include <numeric>

#include "codelets/vendor/lapack.hpp"
#include "runtime/base/crew.hpp"

namespace inlay::codelets {
namespace {

/// LAPACK's solver, for one merge after another.
class RootFinder {
public:
    RootFinder(Block<double> table, Vectors vectors) : table_(table), known_{table, vectors} {}

    void find(Index row) {
        const Range merge{known_.index(MergeTable::begin, row), known_.index(MergeTable::end, row)};
        if (merge != merge_) turn_to(merge);
        const SecularRow own(table_, known_.vectors, row);
        const double* const poles = known_[MergeTable::pole] + merge.begin;
        const Index root = row - merge.begin;
        const auto solve = known_.vectors == Vectors::eigen ? lapack::laed4 : lapack::lasd4;
        // For fewer poles LAPACK gives no offset.
        if (merge.size() < 3 || solve(root, poles, z_, rho_, gaps_) != 0) return own.bisect();
        const bool last = row + 1 == merge.end;
        if (gaps_[root] >= 0 || (!last && gaps_[root + 1] <= 0)) return own.bisect();
        const Index nearest = last || -gaps_[root] < gaps_[root + 1] ? root : root + 1;
        own.set_root(poles[nearest], -gaps_[nearest]);
    }

private:
    void turn_to(Range merge) {
        merge_ = merge;
        z_.assign(known_[MergeTable::weight] + merge.begin, known_[MergeTable::weight] + merge.end);
        for (double& weight : z_) weight = std::abs(weight);
        rho_ = std::reduce(z_.begin(), z_.end());
        for (double& weight : z_) weight = std::sqrt(weight / rho_);
    }

    Block<double> table_;
    MergeTable known_;
    Range merge_;
    std::vector<double> z_;
    double rho_ = 0;
    std::vector<double> gaps_;
};

}  // namespace

void Secular::cpu(Block<double> table) const {
    const MergeTable known{table, vectors};
    std::atomic<Index> next = rows.begin;
    Crew::divide(rows.size(), [&](int /*part*/, Range /*its*/) {
        constexpr Index in_a_turn = 16;  // deflation leaves equal parts unequal work
        RootFinder roots(table, vectors);
        for (Index first = 0; (first = next.fetch_add(in_a_turn)) < rows.end;) {
            for (Index row = first; row < std::min(rows.end, first + in_a_turn); ++row) {
                if (known.has_deflated(row)) continue;
                if (pass == SecularPass::roots) roots.find(row);
                if (pass == SecularPass::restored) SecularRow(table, vectors, row).restore();
                if (pass == SecularPass::ends) SecularRow(table, vectors, row).find_ends();
            }
        }
    });
}

}  // namespace inlay::codelets
