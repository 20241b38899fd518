#pragma once

#include <cmath>
#include <cstdint>

#include "codelets/base/codelet.hpp"
#include "runtime/base/index_set.hpp"

namespace inlay::codelets {

/// Philox4x32-10 of Salmon, Moraes, Dror and Shaw. The counter is the position, and the key the
/// seed.
struct RandomField {
    struct Bits {
        std::uint64_t low;
        std::uint64_t high;
    };
    struct Numbers {
        double first;
        double second;
    };
    std::uint64_t seed;
    bool normal;
    double offset;
    double scale;

    [[nodiscard]] INLAY_HOST_DEVICE Bits bits(Index row, Index col) const {
        Bits state{std::uint64_t(row), std::uint64_t(col)};
        auto key_low = std::uint32_t(seed);
        auto key_high = std::uint32_t(seed >> 32);
        for (int round = 0; round < 10; ++round, key_low += 0x9e3779b9, key_high += 0xbb67ae85) {
            const std::uint64_t first = std::uint32_t(state.low) * std::uint64_t{0xd2511f53};
            const std::uint64_t second = std::uint32_t(state.high) * std::uint64_t{0xcd9e8d57};
            state = {second << 32 | ((second ^ state.low) >> 32 ^ key_low),
                     first << 32 | ((first ^ state.high) >> 32 ^ key_high)};
        }
        return state;
    }

    /// Uniform numbers have `digits` bits, so that the entries' type holds them unrounded.
    [[nodiscard]] INLAY_HOST_DEVICE Numbers at(Index row, Index col, int digits) const {
        const Bits drawn = bits(row, col);
        const int dropped = 64 - (normal ? 53 : digits);
        Numbers unit{double(drawn.low >> dropped << dropped) * 0x1p-64,
                     double(drawn.high >> dropped << dropped) * 0x1p-64};
        if (normal) {
            const double radius = sqrt(-2 * log(1 - unit.first));
            const double angle = 6.283185307179586 * unit.second;
            unit = {radius * cos(angle), radius * sin(angle)};
        }
        return {fma(unit.first, scale, offset), fma(unit.second, scale, offset)};
    }
};

/// Fills a tile that holds the given rows and columns.
template <class T>
struct FillRandom {
    static constexpr const char* name = "fill_random";
    static constexpr int digits = std::is_same_v<T, Half> ? 11
                                  : std::is_same_v<T, BFloat16>
                                      ? 8
                                      : std::numeric_limits<Real<T>>::digits;
    RandomField field;
    IndexSet rows;
    IndexSet cols;

    [[nodiscard]] Cost cost(Shape tile) const {
        return cost_of<Real<T>>(60 * tile.entries(), tile.entries(), 0.1);
    }
    void cpu(Block<T> tile) const;
    void cuda(gpu::Stream& stream, Block<T> tile) const;

    /// The rows, then the columns.
    [[nodiscard]] std::vector<Index> positions() const {
        std::vector<Index> list;
        rows.list_into(list);
        cols.list_into(list);
        return list;
    }
};

template <class T>
void calibrate_fill_random(const Workbench<T>& on, const auto& time) {
    const Index rows = on.height / 4;
    time(FillRandom<T>{{2, false, -0.5, 1}, Range{0, rows}, Range{0, on.width}},
         write(on.tile.top(rows)));
}

}  // namespace inlay::codelets
