#pragma once

#include <cmath>
#include <cstdint>

#include "codelets/base/codelet.hpp"
#include "runtime/base/index_set.hpp"

namespace inlay::codelets {

/// Netlib HPL's linear congruential sequence. Entry (i, j) of [A | b] is its term 1 + i + j N.
class HplSequence {
public:
    /// So many steps as one.
    struct Leap {
        // Squaring the affine step gives each power of two in turn.
        INLAY_HOST_DEVICE constexpr explicit Leap(Index steps) {
            std::uint64_t power = 6364136223846793005U;
            for (std::uint64_t its_offset = 1; steps != 0; steps /= 2) {
                if (steps % 2 == 1) {
                    factor *= power;
                    offset = power * offset + its_offset;
                }
                its_offset += power * its_offset;
                power *= power;
            }
        }
        std::uint64_t factor = 1;
        std::uint64_t offset = 0;
    };

    INLAY_HOST_DEVICE HplSequence(Index row, Index col, Index order) {
        next(Leap(1 + row + col * order));
    }

    /// The entry, moving on by the leap.
    INLAY_HOST_DEVICE double next(const Leap& leap) {
        const double entry = 0.5 - double(state_) * 0x1p-64;
        state_ = leap.factor * state_ + leap.offset;
        return entry;
    }
    /// The entry, moving on to the one below it.
    INLAY_HOST_DEVICE double next() {
        constexpr Leap down(1);
        return next(down);
    }

private:
    std::uint64_t state_ = 100;
};

/// Fills a tile that holds the given rows of [A | b], and its columns from `first_col` on.
template <class T>
struct GenerateHpl {
    static constexpr const char* name = "generate_hpl";
    IndexSet rows;
    Index first_col;
    Index order;

    [[nodiscard]] Cost cost(Shape tile) const { return cost_of<T>(0, 2 * tile.entries()); }
    void cpu(Block<T> tile) const;
    void cuda(gpu::Stream& stream, Block<T> tile) const;
};

/// The same for diag(scales) (A + diag(shifts)), rounded once. `both` has those two columns, in the
/// tile's rows.
struct RoundHpl : GenerateHpl<float> {
    [[nodiscard]] Cost cost(Shape /*both*/, Shape tile) const { return GenerateHpl::cost(tile); }
    void cpu(Block<const double> both, Block<float> tile) const;
    void cuda(gpu::Stream& stream, Block<const double> both, Block<float> tile) const;
};

/// The rows from `first_row` on of A x, or of |A| x, where A is generated as it is used.
struct MultiplyHpl {
    static constexpr const char* name = "multiply_hpl";
    Index first_row;
    bool of_moduli;

    [[nodiscard]] Cost cost(Shape x, Shape sums) const {
        return cost_of<double>(2 * x.entries() * sums.entries(), x.entries() + sums.entries(),
                               0.05);
    }
    void cpu(Block<const double> x, Block<double> sums) const;
    void cuda(gpu::Stream& stream, Block<const double> x, Block<double> sums) const;
};

/// Each entry of the diagonal gains its row's amount.
struct RaiseDiagonal {
    static constexpr const char* name = "make_dominant";

    [[nodiscard]] Cost cost(Shape amounts, Shape /*square*/) const {
        return cost_of<double>(0, 16 * amounts.entries());
    }
    void cpu(Block<const double> amounts, Block<double> square) const;
    void cuda(gpu::Stream& stream, Block<const double> amounts, Block<double> square) const;
};

template <class T>
void calibrate_hpl_generator(const Workbench<T>& on, const auto& time) {
    if constexpr (Scalar<T>) {
        time(GenerateHpl<T>{Range{0, on.height}, 0, on.height}, write(on.tile));
    }
    if constexpr (std::is_same_v<T, double>) {
        time(RaiseDiagonal{}, read(on.numbers.top(on.width)), readwrite(on.tile.top(on.width)));
        time(MultiplyHpl{0, false}, read(on.numbers), write(on.thin.sub({0, on.width}, {0, 1})));
    }
}

}  // namespace inlay::codelets
