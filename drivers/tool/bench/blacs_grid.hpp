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
    };

    BlacsGrid(const Engine& engine, Tuning tuning);
    BlacsGrid(const BlacsGrid&) = delete;
    BlacsGrid& operator=(const BlacsGrid&) = delete;
    ~BlacsGrid();

    /// Columns of HPL's [A | b], from `first_col` on.
    [[nodiscard]] Matrix random(Shape shape, Index first_col) const;
    [[nodiscard]] double time(const std::function<void()>& call) const;

private:
    [[nodiscard]] IndexSet own(Index extent, Index processes, Index process) const;

    const Engine& engine_;
    Tuning tuning_;
    int context_ = 0;
};

/// Finds the best grid at a middling block size, then the best block size on that grid. Collective.
Contender tuned(const Engine& engine, const char* name, double flops,
                const std::function<double(const BlacsGrid&)>& time);

}  // namespace inlay::bench

// A whole matrix, as the parameters and the arguments of a ScaLAPACK routine.
#define INLAY_SUB_MATRIX double*, const int&, const int&, const int*
#define INLAY_ALL_OF(matrix) (matrix).local.data(), 1, 1, (matrix).descriptor.data()
