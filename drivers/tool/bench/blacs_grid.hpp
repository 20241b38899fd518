#pragma once
// For the peers that ScaLAPACK gives. Only a build that has it may use these.

#include <array>

#include "drivers/common/array.hpp"
#include "drivers/tool/bench/contest.hpp"
#include "runtime/base/index_set.hpp"
#include "runtime/starpu/engine.hpp"

namespace inlay::bench {

#ifdef INLAY_WITH_SCALAPACK
constexpr bool has_scalapack = true;
#else
constexpr bool has_scalapack = false;
#endif

/// Gives the seconds that some work takes.
using Timer = std::function<double(const std::function<void()>&)>;

class BlacsGrid {
public:
    struct Tuning {
        int rows;
        int cols;
        int block;
    };
    struct Matrix {
        Array<double> local;
        std::array<int, 9> descriptor;

        /// ScaLAPACK asks for the local rows and one more block of them.
        [[nodiscard]] std::vector<int> room_for_pivots() const {
            const int rows = descriptor[2];
            const int row_block = descriptor[4];
            return std::vector<int>(std::size_t(rows) + row_block);
        }
    };

    BlacsGrid(const Engine& engine, Tuning tuning);
    BlacsGrid(const BlacsGrid&) = delete;
    BlacsGrid& operator=(const BlacsGrid&) = delete;
    ~BlacsGrid();

    /// Columns of HPL's [A | b], from `first_col` on.
    [[nodiscard]] Matrix random(Shape shape, Index first_col) const;
    /// The same with its order on the diagonal.
    [[nodiscard]] Matrix dominant(Index order) const;
    [[nodiscard]] Timer timer() const;

private:
    [[nodiscard]] IndexSet own(Index extent, Index processes, Index process) const;

    const Engine& engine_;
    Tuning tuning_;
    int context_ = 0;
};

/// Finds the best grid at a middling block size, then the best block size on that grid. Collective.
Contender tuned(const Engine& engine, const std::string& name, double flops,
                const std::function<double(const BlacsGrid&)>& time);

}  // namespace inlay::bench
