// Solves A x = b with the matrices spread over all ranks: mpirun -np 4 ./solve_mpi

#include <mpi.h>

#include <array>
#include <cstdio>
#include <inlay/inlay.hpp>

namespace {

bool solve(MPI_Comm ranks) {
    const inlay::Runtime runtime({.communicator = MPI_Comm_c2f(ranks)});
    std::array<int, 2> grid{};
    MPI_Dims_create(runtime.rank_count(), 2, grid.data());
    const inlay::BlockCyclic spread{
        .row_block = 128, .col_block = 128, .grid_rows = grid[1], .grid_cols = grid[0]};

    constexpr inlay::Index n = 1000;
    const auto a = inlay::distributed<double>(runtime, n, n, spread);
    const auto x = inlay::distributed<double>(runtime, n, 1, spread);
    const auto b = inlay::distributed<double>(runtime, n, 1, spread);
    inlay::fill_random(runtime, a, inlay::Random::normal(1));
    inlay::fill_random(runtime, b, inlay::Random::normal(2));
    inlay::copy(runtime, b, x);
    if (inlay::gesv(runtime, a, x).singular()) return false;

    // The seed gives A again, in place of its factors.
    inlay::fill_random(runtime, a, inlay::Random::normal(1));
    inlay::gemm(runtime, -1.0, a, x, 1.0, b);
    const double residual = inlay::norm(runtime, inlay::Norm::max, b);
    if (runtime.rank() == 0) std::printf("largest residual: %.1e\n", residual);
    return residual < 1e-8;
}

}  // namespace

int main(int argc, char** argv) {
    int provided = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    bool solved = false;
    try {
        solved = solve(MPI_COMM_WORLD);
    } catch (const inlay::Error& error) {  // every rank gets the same one
        std::fprintf(stderr, "%s\n", error.what());
    }
    MPI_Finalize();
    return solved ? 0 : 1;
}
