#include "algorithms/eigen/deflation.hpp"

#include <numbers>

namespace inlay {

using codelets::MergeTable;

namespace {

/// The whole matrix has a norm near 1.
constexpr double negligible_block = 1e-270;
/// The pole 0 of a bidiagonal merge cannot deflate, so its z is at least this. A singular value
/// that may be owed to that is taken for 0.
constexpr double least_z = 0x1p-70;

}  // namespace

Deflation::Deflation(std::vector<EigenpairEnds>& pairs, double roundoff)
    : pairs_(pairs), roundoff_(roundoff), table_(MergeTable::columns, Column(pairs.size())) {}

// In the two blocks' eigenvectors, the matrix is diag(values) + rho z z^T, for a z of length 1.
void Deflation::merge_tridiagonal(Range upper, Range lower, double coupling) {
    const double rho = 2 * std::abs(coupling);
    Merge merge{rho, std::max(rho, negligible_block)};
    std::vector<Pole> poles;
    for (Index i = upper.begin; i < lower.end; ++i) {
        const auto [value, first, last] = pairs_[i];
        poles.push_back(i < upper.end ? Pole{{value, first, 0}, last, i}
                                      : Pole{{value, 0, last}, coupling < 0 ? -first : first, i});
        poles.back().z /= std::numbers::sqrt2;
        merge.largest = std::max(merge.largest, std::abs(value));
    }
    deflate(merge, std::move(poles));
    enter(std::move(merge), upper.begin, false);
}

// In the two blocks' singular vectors, the matrix is diag(values), but for the row between them,
// which is rho z^T. That row's own value is 0.
void Deflation::merge_bidiagonal(Range upper, Range lower, double on_diagonal, double beside) {
    double largest = std::max({std::abs(on_diagonal), std::abs(beside), negligible_block});
    for (Index i = upper.begin; i < lower.end; ++i) largest = std::max(largest, pairs_[i].value);
    Merge merge{largest, largest};
    const auto pole_at = [&](Index i) {
        const auto [value, first, last] = pairs_[i];
        return i < upper.end ? Pole{{value, first, 0}, on_diagonal / largest * last, i}
                             : Pole{{value, 0, last}, beside / largest * first, i};
    };

    // Poles near 0 give their weights to that row's, by rotations of the right vectors alone.
    Pole zero = pole_at(upper.end - 1);
    std::vector<Pole> poles;
    std::vector<Pole> near_zero;
    for (Index i = upper.begin; i < lower.end; ++i) {
        if (i == zero.source) continue;
        Pole pole = pole_at(i);
        const bool lacks_its_row = i + 1 == lower.end && lower.end < std::ssize(pairs_);
        const bool is_near = lacks_its_row || pole.value <= tolerance(merge);
        if (is_near && std::abs(pole.z) > least_z) right_rotations_.push_back(rotate(pole, zero));
        (is_near ? near_zero : poles).push_back(pole);
    }
    zero.z = std::copysign(std::max(std::abs(zero.z), least_z), zero.z);

    deflate(merge, std::move(poles));
    merge.kept.insert(merge.kept.begin(), zero);
    merge.deflated.insert(merge.deflated.end(), near_zero.begin(), near_zero.end());
    enter(std::move(merge), upper.begin, true);
}

double Deflation::tolerance(const Merge& merge) const {
    return 8 * roundoff_ * merge.largest;
}

void Deflation::deflate(Merge& merge, std::vector<Pole> poles) {
    std::ranges::stable_sort(poles, {}, &Pole::value);
    for (Pole& pole : poles) {
        if (merge.rho * std::abs(pole.z) <= tolerance(merge)) {
            merge.deflated.push_back(pole);
        } else if (!merge.kept.empty() && rotates_away(merge.kept.back(), pole, tolerance(merge))) {
            merge.deflated.push_back(std::exchange(merge.kept.back(), pole));
        } else {
            merge.kept.push_back(pole);
        }
    }
}

/// Two close poles' vectors can be rotated so that only the later one has a weight.
bool Deflation::rotates_away(Pole& earlier, Pole& later, double tolerance) {
    const double squares = earlier.z * earlier.z + later.z * later.z;
    const double gap = later.value - earlier.value;
    if (squares == 0 || std::abs(gap * (earlier.z * later.z / squares)) > tolerance) return false;
    const Rotation rotation = rotate(earlier, later);
    earlier.value += gap * rotation.sine * rotation.sine;
    later.value -= gap * rotation.sine * rotation.sine;
    enter(rotation, rotations_++);
    return true;
}

// The cosine is not negative, so a rotation of right vectors alone keeps a value's sign.
Deflation::Rotation Deflation::rotate(Pole& loser, Pole& gainer) {
    const double length = std::copysign(std::hypot(loser.z, gainer.z), gainer.z);
    const double cosine = gainer.z / length;
    const double sine = -loser.z / length;
    for (const auto end : {&Pole::first, &Pole::last}) {
        const double before = loser.*end;
        loser.*end = cosine * before + sine * gainer.*end;
        gainer.*end = cosine * gainer.*end - sine * before;
    }
    gainer.z = length;
    return {loser.source, gainer.source, cosine, sine};
}

void Deflation::enter(const Rotation& rotation, Index row) {
    table_[MergeTable::rotated][row] = double(rotation.loser);
    table_[MergeTable::rotated_with][row] = double(rotation.gainer);
    table_[MergeTable::cosine][row] = rotation.cosine;
    table_[MergeTable::sine][row] = rotation.sine;
}

void Deflation::enter(Merge merge, Index first_row, bool squares) {
    const Range rows = merges_.emplace_back(Range{first_row, first_row + std::ssize(merge.kept)});
    const double scale = scales_.emplace_back(std::ldexp(1.0, -std::ilogb(merge.largest)));
    const double rho = scale * merge.rho * (squares ? scale * merge.rho : 1);
    merge.kept.insert(merge.kept.end(), merge.deflated.begin(), merge.deflated.end());
    for (Index row = first_row; const Pole& pole : merge.kept) {
        table_[MergeTable::pole][row] = scale * pole.value;
        table_[MergeTable::weight][row] = rho * pole.z * std::abs(pole.z);
        table_[MergeTable::old_first][row] = pole.first;
        table_[MergeTable::old_last][row] = pole.last;
        table_[MergeTable::begin][row] = double(rows.begin);
        table_[MergeTable::end][row] = double(rows.end);
        table_[MergeTable::source][row] = double(pole.source);
        pairs_[row++] = {pole.value, pole.first, pole.last};
    }
}

const ColumnsOf<double>& Deflation::table() {
    for (Index row = rotations_; const Rotation& rotation : right_rotations_)
        enter(rotation, row++);
    return table_;
}

void Deflation::finish(const MergeTable& completed) {
    const bool singular = completed.vectors != codelets::Vectors::eigen;
    for (std::size_t i = 0; i < merges_.size(); ++i) {
        for (Index row = merges_[i].begin; row < merges_[i].end; ++row) {
            const double root = completed.value(row);
            pairs_[row] = {singular && root <= 4 * least_z ? 0 : root / scales_[i],
                           completed[MergeTable::new_first][row],
                           completed[MergeTable::new_last][row]};
        }
    }
}

}  // namespace inlay
