#include "algorithms/eigen/deflation.hpp"

#include <numbers>

#include "codelets/eigen/merge_table.hpp"

namespace inlay {

using codelets::MergeTable;

Deflation::Deflation(std::vector<EigenpairEnds>& pairs, double roundoff)
    : table(MergeTable::columns, Column(pairs.size())), pairs_(pairs), roundoff_(roundoff) {}

// In the two blocks' eigenvectors, the matrix is diag(values) + rho z z^T, for a z of length 1.
void Deflation::merge(Range upper, Range lower, double coupling) {
    const double rho = 2 * std::abs(coupling);
    double largest = rho;
    std::vector<Pole> poles;
    for (Index i = upper.begin; i < lower.end; ++i) {
        const auto [value, first, last] = pairs_[i];
        poles.push_back(i < upper.end ? Pole{{value, first, 0}, last, i}
                                      : Pole{{value, 0, last}, coupling < 0 ? -first : first, i});
        poles.back().z /= std::numbers::sqrt2;
        largest = std::max(largest, std::abs(value));
    }
    std::ranges::stable_sort(poles, {}, &Pole::value);

    // The whole matrix has a norm near 1. A simulation has no values, and deflates nothing.
    constexpr double negligible = 1e-270;
    largest = std::max(largest, negligible);
    const double tolerance = simulated ? -1 : 8 * roundoff_ * largest;
    std::vector<Pole> kept;
    std::vector<Pole> deflated;
    for (Pole& pole : poles) {
        if (rho * std::abs(pole.z) <= tolerance) {
            deflated.push_back(pole);
        } else if (!kept.empty() && rotates_away(kept.back(), pole, tolerance)) {
            deflated.push_back(std::exchange(kept.back(), pole));
        } else {
            kept.push_back(pole);
        }
    }

    const Range rows = merges.emplace_back(Range{upper.begin, upper.begin + std::ssize(kept)});
    const double scale = scales_.emplace_back(std::ldexp(1.0, -std::ilogb(largest)));
    kept.insert(kept.end(), deflated.begin(), deflated.end());
    for (Index row = upper.begin; const Pole& pole : kept) {
        table[MergeTable::pole][row] = scale * pole.value;
        table[MergeTable::weight][row] = scale * rho * pole.z * std::abs(pole.z);
        table[MergeTable::old_first][row] = pole.first;
        table[MergeTable::old_last][row] = pole.last;
        table[MergeTable::begin][row] = double(rows.begin);
        table[MergeTable::end][row] = double(rows.end);
        table[MergeTable::source][row] = double(pole.source);
        pairs_[row++] = {pole.value, pole.first, pole.last};
    }
}

/// Two close poles' eigenvectors can be rotated so that only the later one has a weight.
bool Deflation::rotates_away(Pole& earlier, Pole& later, double tolerance) {
    const double length = std::sqrt(earlier.z * earlier.z + later.z * later.z);
    if (length == 0) return false;
    const double cosine = later.z / length;
    const double sine = -earlier.z / length;
    const double gap = later.value - earlier.value;
    if (std::abs(gap * cosine * sine) > tolerance) return false;
    for (const auto end : {&Pole::first, &Pole::last}) {
        const double before = earlier.*end;
        earlier.*end = cosine * before + sine * later.*end;
        later.*end = cosine * later.*end - sine * before;
    }
    earlier.value += gap * sine * sine;
    later.value -= gap * sine * sine;
    later.z = length;
    table[MergeTable::rotated][rotations] = double(earlier.source);
    table[MergeTable::rotated_with][rotations] = double(later.source);
    table[MergeTable::cosine][rotations] = cosine;
    table[MergeTable::sine][rotations++] = sine;
    return true;
}

void Deflation::finish(Block<const double> completed) {
    const MergeTable level{completed};
    for (std::size_t i = 0; i < merges.size(); ++i) {
        for (Index row = merges[i].begin; row < merges[i].end; ++row) {
            pairs_[row] = {
                (level[MergeTable::origin][row] + level[MergeTable::offset][row]) / scales_[i],
                level[MergeTable::new_first][row], level[MergeTable::new_last][row]};
        }
    }
}

}  // namespace inlay
