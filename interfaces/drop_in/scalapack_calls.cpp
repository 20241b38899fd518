#include "interfaces/drop_in/scalapack_calls.hpp"

#include <mpi.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

#include "interfaces/drop_in/flags.hpp"
#include "interfaces/drop_in/next_library.hpp"
#include "interfaces/drop_in/settings.hpp"

namespace inlay::drop_in::scalapack {
namespace {

/// Open MPI's plain MPI_Init takes its level of threading from here. StarPU-MPI's thread polls,
/// and must give way to a worker on its core.
[[gnu::constructor]] void prepare_mpi() {
    if (!may_tile()) return;
    setenv("OMPI_MPI_THREAD_LEVEL", std::to_string(MPI_THREAD_MULTIPLE).c_str(), 0);
    setenv("OMPI_MCA_mpi_yield_when_idle", "1", 0);
}

bool mpi_allows_threads() {
    int level = 0;
    MPI_Query_thread(&level);
    static std::atomic_flag told;
    if (level != MPI_THREAD_MULTIPLE && !told.test_and_set()) {
        std::fputs("inlay: MPI was started without MPI_THREAD_MULTIPLE, so calls go to ScaLAPACK\n",
                   stderr);
    }
    return level == MPI_THREAD_MULTIPLE;
}

/// It has -1 rows if this process is not in it, and then no sub-matrix is valid.
Grid grid_of(int context) {
    static Next<void(const int*, int*, int*, int*, int*)> grid_info("blacs_gridinfo_");
    Grid grid{context};
    grid_info.get()(&context, &grid.rows, &grid.cols, &grid.my_row, &grid.my_col);
    return grid;
}

/// BLACS's own, with the grid's processes by rows.
int communicator_of(const Grid& grid) {
    static Next<void(const int*, const int*, int*)> get("blacs_get_");
    constexpr int system_context = 10;
    int handle = 0;
    get.get()(&grid.context, &system_context, &handle);
    return handle;
}

/// Settles, with the other ranks, whether to offer the request to the backend.
bool all_can_tile(const Grid& grid, Request& request, bool valid_here) {
    request.ranks = grid.size();
    if (!is_large_enough(request)) return false;
    if (grid.size() == 1) return valid_here && backend_is_ready();
    request.communicator = communicator_of(grid);
    int can = valid_here && may_tile() && mpi_allows_threads() && backend_is_ready() ? 1 : 0;
    MPI_Allreduce(MPI_IN_PLACE, &can, 1, MPI_INT, MPI_MIN, MPI_Comm_f2c(*request.communicator));
    return can != 0;
}

/// ScaLAPACK keeps a row's pivot beside that row, on every process column, and counts it from
/// the top of the whole matrix. Inlay has them all on every rank.
template <class Body>
void for_each_local_pivot(const Dimension& rows, Index count, Body body) {
    for (Index step = 0; step < count; ++step) {
        const Index row = rows.begin + step;
        if (rows.owner(row) == rows.me) body(step, rows.mine_before(row));
    }
}

bool tile_with_pivots(const Caller& caller, const Grid& grid, Request request, const SubMatrix& a,
                      bool valid_here, int* pivots, int* info) {
    if (!a.rows.starts_at_corner() || !a.cols.starts_at_corner()) return false;
    if (!all_can_tile(grid, request, valid_here && a.ld_is_valid)) return false;
    std::vector<Index> all(std::min(a.rows.count, a.cols.count));
    if (!request.factors()) {
        for_each_local_pivot(a.rows, std::ssize(all), [&](Index step, Index local) {
            all[step] = pivots[local] - a.rows.begin;
        });
        if (request.communicator) {
            MPI_Allreduce(MPI_IN_PLACE, all.data(), int(all.size()), MPI_INT64_T, MPI_MAX,
                          MPI_Comm_f2c(*request.communicator));
        }
    }
    request.pivots = all;
    if (!caller.visit.tile(request)) return false;
    if (request.factors()) {
        for_each_local_pivot(a.rows, std::ssize(all), [&](Index step, Index local) {
            pivots[local] = int(all[step] + a.rows.begin);
        });
    }
    *info = int(request.info);
    return true;
}

bool solve(const Caller& caller, Routine routine, Op op, int n, int nrhs, const Argument& a,
           int* pivots, const Argument& b, int* info) {
    const Grid grid = grid_of(a.context());
    const auto matrix = describe(grid, caller.precision, a, op, n, n);
    const auto rhs = describe(grid, caller.precision, b, Op::none, n, nrhs);
    return matrix && rhs && rhs->rows.starts_at_corner() &&
           tile_with_pivots(caller, grid, {routine, caller.precision, matrix->array, rhs->array},
                            *matrix, rhs->ld_is_valid, pivots, info);
}

}  // namespace

bool gemm(const Caller& caller, const char* op_a, const char* op_b, int m, int n, int k,
          const void* alpha, const Argument& a, const Argument& b, const void* beta,
          const Argument& c) {
    if (!op_of(op_a) || !op_of(op_b)) return false;
    const Grid grid = grid_of(a.context());
    const auto left = describe(grid, caller.precision, a, *op_of(op_a), m, k);
    const auto right = describe(grid, caller.precision, b, *op_of(op_b), k, n);
    const auto sum = describe(grid, caller.precision, c, Op::none, m, n);
    if (!left || !right || !sum) return false;
    Request request{Routine::gemm, caller.precision, left->array, right->array, sum->array, alpha,
                    beta};
    return all_can_tile(grid, request,
                        left->ld_is_valid && right->ld_is_valid && sum->ld_is_valid) &&
           caller.visit.tile(request);
}

bool trsm(const Caller& caller, const char* side, const char* triangle, const char* op,
          const char* diagonal, int m, int n, const void* alpha, const Argument& a,
          const Argument& b) {
    if (!side_of(side) || !triangle_of(triangle) || !op_of(op) || !diagonal_of(diagonal))
        return false;
    const Grid grid = grid_of(a.context());
    const int order = side_of(side) == Side::left ? m : n;
    const auto matrix = describe(grid, caller.precision, a, *op_of(op), order, order);
    const auto rhs = describe(grid, caller.precision, b, Op::none, m, n);
    if (!matrix || !rhs) return false;
    Request request{.routine = Routine::trsm,
                    .precision = caller.precision,
                    .a = matrix->array,
                    .b = rhs->array,
                    .alpha = alpha,
                    .side = *side_of(side),
                    .triangle = *triangle_of(triangle),
                    .diagonal = *diagonal_of(diagonal)};
    return all_can_tile(grid, request, matrix->ld_is_valid && rhs->ld_is_valid) &&
           caller.visit.tile(request);
}

bool getrf(const Caller& caller, int m, int n, const Argument& a, int* pivots, int* info) {
    const Grid grid = grid_of(a.context());
    const auto matrix = describe(grid, caller.precision, a, Op::none, m, n);
    return matrix &&
           tile_with_pivots(caller, grid, {Routine::getrf, caller.precision, matrix->array},
                            *matrix, true, pivots, info);
}

bool getrs(const Caller& caller, const char* op, int n, int nrhs, const Argument& a,
           const int* pivots, const Argument& b, int* info) {
    return op_of(op) &&
           solve(caller, Routine::getrs, *op_of(op), n, nrhs, a, const_cast<int*>(pivots), b, info);
}

bool gesv(const Caller& caller, int n, int nrhs, const Argument& a, int* pivots, const Argument& b,
          int* info) {
    return solve(caller, Routine::gesv, Op::none, n, nrhs, a, pivots, b, info);
}

}  // namespace inlay::drop_in::scalapack
