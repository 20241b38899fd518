#include "interfaces/drop_in/scalapack/caller.hpp"

#include <mpi.h>

#include <cstdio>
#include <cstdlib>

#include "interfaces/drop_in/common/settings.hpp"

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

/// ScaLAPACK keeps a row's pivot beside that row, on every process column, and counts it from
/// the top of the whole matrix. Inlay has them all on every rank.
template <class Body>
void for_each_local_pivot(const Dimension& rows, Index count, Body body) {
    for (Index step = 0; step < count; ++step) {
        const Index row = rows.begin + step;
        if (rows.owner(row) == rows.me) body(step, rows.mine_before(row));
    }
}

}  // namespace

Placement::Placement(Type type, std::span<const Operand> operands, std::span<Array> arrays)
    : grid_(grid_of(operands.front().argument.context())) {
    for (const auto& [argument, shape, op] : operands) {
        const auto matrix = describe(grid_, type, argument, op, shape.rows, shape.cols);
        valid_ = matrix.has_value();
        if (!matrix) return;
        arrays[matrices_.size()] = matrix->array;
        matrices_.push_back(*matrix);
    }
}

bool Placement::all_can_tile(Request& request) const {
    request.ranks = grid_.size();
    if (!is_large_enough(request)) return false;
    const bool valid_here = std::ranges::all_of(matrices_, &SubMatrix::ld_is_valid);
    if (grid_.size() == 1) return valid_here && backend_is_ready();
    request.communicator = communicator_of(grid_);
    int can = valid_here && may_tile() && mpi_allows_threads() && backend_is_ready() ? 1 : 0;
    MPI_Allreduce(MPI_IN_PLACE, &can, 1, MPI_INT, MPI_MIN, MPI_Comm_f2c(*request.communicator));
    return can != 0;
}

bool Placement::suits_pivots() const {
    return matrices_.front().cols.starts_at_corner() &&
           std::ranges::all_of(matrices_, &Dimension::starts_at_corner, &SubMatrix::rows);
}

std::vector<Index> Placement::all_pivots() const {
    return std::vector<Index>(std::min(matrices_.front().rows.count, matrices_.front().cols.count));
}

void Placement::gather_pivots(const Request& request, const int* local,
                              std::span<Index> all) const {
    const Dimension& rows = matrices_.front().rows;
    for_each_local_pivot(rows, std::ssize(all),
                         [&](Index step, Index place) { all[step] = local[place] - rows.begin; });
    if (!request.communicator) return;
    MPI_Allreduce(MPI_IN_PLACE, all.data(), int(all.size()), MPI_INT64_T, MPI_MAX,
                  MPI_Comm_f2c(*request.communicator));
}

void Placement::keep_local_pivots(std::span<const Index> all, int* local) const {
    const Dimension& rows = matrices_.front().rows;
    for_each_local_pivot(rows, std::ssize(all), [&](Index step, Index place) {
        local[place] = int(all[step] + rows.begin);
    });
}

}  // namespace inlay::drop_in::scalapack
