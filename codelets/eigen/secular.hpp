#pragma once

#include <cmath>
#include <cstring>

#include "codelets/eigen/merge_table.hpp"

namespace inlay::codelets {

/// The passes that complete a level's table. Each needs the last one's result for all rows.
enum class SecularPass { roots, restored, ends };

/// One pass, for some of a MergeTable's rows.
struct Secular {
    static constexpr bool divisible = true;
    Vectors vectors;
    SecularPass pass;
    Range rows;
    double terms;  ///< The sum, over those rows, of their merges' sizes after deflation.
    const char* name = pass == SecularPass::roots ? "secular_roots" : "secular_sums";

    /// The table's that it fills.
    [[nodiscard]] Range columns() const {
        if (pass == SecularPass::roots) return {MergeTable::origin, MergeTable::restored};
        if (pass == SecularPass::ends) return {MergeTable::inverse_norm, MergeTable::columns};
        return {MergeTable::restored, MergeTable::inverse_norm};
    }
    [[nodiscard]] Cost cost(Shape table) const {
        constexpr double for_a_division = 60;
        return cost_of<double>((pass == SecularPass::roots ? 6 : 1) * for_a_division * terms,
                               table.entries());
    }
    void cpu(Block<double> table) const;
    void cuda(gpu::Stream& stream, Block<double> table) const;
};

/// One row's part in each pass. The row has not deflated. On a GPU a warp's lanes share its terms,
/// and all get the same results.
class SecularRow {
public:
    static constexpr int lanes = 32;

    INLAY_HOST_DEVICE SecularRow(Block<double> table, Vectors vectors, Index row)
        : found_(table), known_{table, vectors}, row_(int(row)) {}

    /// Halves the range of the offset's bits, so it takes about 60 steps whatever the data.
    INLAY_HOST_DEVICE void bisect() const {
        const double* const poles = known_[MergeTable::pole];
        double origin = poles[row_];
        double reach = 0;
        if (row_ + 1 == known_.index(MergeTable::end, row_)) {
            from_afar([&](int i) { reach += 2 * std::abs(known_[MergeTable::weight][i]); });
            reach = of_all_lanes(reach);
        } else if (reach = known_.difference(poles[row_ + 1], origin) / 2;
                   secular_function(origin, reach) < 0) {
            origin = poles[row_ + 1];
            reach = -reach;
        }
        std::int64_t near = bits_of(std::abs(reach) * 0x1p-255);
        std::int64_t far = bits_of(std::abs(reach));
        while (far - near > 1) {
            const std::int64_t middle = near + (far - near) / 2;
            const bool beyond = (secular_function(origin, std::copysign(number_of(middle), reach)) <
                                 0) == (reach < 0);
            (beyond ? far : near) = middle;
        }
        set_root(origin, std::copysign(number_of(far), reach));
    }
    INLAY_HOST_DEVICE void set_root(double origin, double offset) const {
        found_(row_, MergeTable::origin) = origin;
        found_(row_, MergeTable::offset) = offset;
    }

    /// By Loewner's formula.
    INLAY_HOST_DEVICE void restore() const {
        const double* const poles = known_[MergeTable::pole];
        double square = 1;
        from_afar([&](int root) {
            square *=
                plain_quotient(known_.gap(row_, root),
                               root == row_ ? -1 : known_.difference(poles[row_], poles[root]));
        });
        found_(row_, MergeTable::restored) =
            std::copysign(std::sqrt(of_all_lanes(square, true)), known_[MergeTable::weight][row_]);
    }

    /// The next level needs only the first and last entry of each eigenvector.
    INLAY_HOST_DEVICE void find_ends() const {
        double squares = 0;
        double first = 0;
        double last = 0;
        from_afar([&](int i) {
            const double entry =
                plain_quotient(known_[MergeTable::restored][i], known_.gap(i, row_));
            squares += entry * entry;
            first += entry * known_[MergeTable::old_first][i];
            last += entry * known_[MergeTable::old_last][i];
        });
        const double inverse_norm = 1 / std::sqrt(of_all_lanes(squares));
        found_(row_, MergeTable::inverse_norm) = inverse_norm;
        if (known_.vectors != Vectors::eigen)
            found_(row_, MergeTable::inverse_left_norm) = inverse_norm / known_.value(row_);
        found_(row_, MergeTable::new_first) = of_all_lanes(first) * inverse_norm;
        found_(row_, MergeTable::new_last) = of_all_lanes(last) * inverse_norm;
    }

private:
    /// Visits the merge's rows, with the nearest poles last: their terms are the large ones.
    template <class Visit>
    INLAY_HOST_DEVICE void from_afar(Visit visit) const {
        constexpr int nearby = 32;
        const int begin = known_.index(MergeTable::begin, row_);
        const int end = known_.index(MergeTable::end, row_);
        const int turn = row_ - (row_ - begin) % nearby;
        const int far = turn > begin ? turn - nearby - begin : 0;
        visit_run(begin, 1, far, visit);
        visit_run(end - 1, -1, end - begin - far, visit);
    }
    template <class Visit>
    INLAY_HOST_DEVICE static void visit_run(int first, int step, int count, Visit visit) {
#ifdef __CUDA_ARCH__
#pragma unroll 4
        for (int i = int(threadIdx.x) % lanes; i < count; i += lanes) visit(first + i * step);
#else
        for (int i = 0; i < count; ++i) visit(first + i * step);
#endif
    }
    /// The sum of the lanes' shares, or their product.
    INLAY_HOST_DEVICE static double of_all_lanes(double own,
                                                 [[maybe_unused]] bool product = false) {
#ifdef __CUDA_ARCH__
        for (int distance = lanes / 2; distance > 0; distance /= 2) {
            const double other = __shfl_xor_sync(~0U, own, distance);
            own = product ? own * other : own + other;
        }
#endif
        return own;
    }

    [[nodiscard]] INLAY_HOST_DEVICE double secular_function(double origin, double offset) const {
        const double* const poles = known_[MergeTable::pole];
        const double* const weights = known_[MergeTable::weight];
        double sum = 0;
        from_afar([&](int i) {
            sum +=
                plain_quotient(std::abs(weights[i]), known_.difference(poles[i], origin) - offset);
        });
        return 1 + of_all_lanes(sum);
    }

    INLAY_HOST_DEVICE static std::int64_t bits_of(double number) {
        std::int64_t bits = 0;
        std::memcpy(&bits, &number, sizeof bits);
        return bits;
    }
    INLAY_HOST_DEVICE static double number_of(std::int64_t bits) {
        double number = 0;
        std::memcpy(&number, &bits, sizeof bits);
        return number;
    }

    Block<double> found_;
    MergeTable known_;
    int row_;
};

/// Its time depends on a real table, so its model learns from real calls.
template <class T>
void calibrate_secular(const Workbench<T>& /*on*/, const auto& /*time*/) {}

}  // namespace inlay::codelets
