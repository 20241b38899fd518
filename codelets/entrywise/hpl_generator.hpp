#pragma once

#include <cmath>
#include <cstdint>

#include "codelets/base/codelet.hpp"
#include "runtime/base/index_set.hpp"

namespace inlay::codelets {

/// Netlib HPL's linear congruential sequence. Entry (i, j) of [A | b] is its term 1 + i + j N.
class HplSequence {
public:
    INLAY_HOST_DEVICE HplSequence(Index row, Index col, Index order) {
        // Squaring the affine step jumps ahead by each power of two in turn.
        std::uint64_t factor = multiplier;
        std::uint64_t offset = 1;
        for (auto steps = std::uint64_t(1 + row + col * order); steps != 0; steps /= 2) {
            if (steps % 2 == 1) state_ = factor * state_ + offset;
            offset += factor * offset;
            factor *= factor;
        }
    }

    /// The entry, moving on to the one below it.
    INLAY_HOST_DEVICE double next() {
        const double entry = 0.5 - double(state_) * 0x1p-64;
        state_ = multiplier * state_ + 1;
        return entry;
    }

private:
    static constexpr std::uint64_t multiplier = 6364136223846793005U;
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

/// HPL-MxP's diagonal. Each entry gains its row's amount. Or else the amounts are the rows'
/// 1-norms, and it becomes that of the rest of its row.
struct RaiseDiagonal {
    static constexpr const char* name = "make_dominant";
    bool adds = false;

    [[nodiscard]] INLAY_HOST_DEVICE double raised(double entry, double amount) const {
        return adds ? amount + entry : amount - fabs(entry);
    }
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
    if constexpr (std::is_same_v<T, double>)
        time(RaiseDiagonal{}, read(on.numbers.top(on.width)), readwrite(on.tile.top(on.width)));
}

}  // namespace inlay::codelets
