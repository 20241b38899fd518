#include "interfaces/drop_in/scalapack/caller.hpp"

#include "interfaces/drop_in/common/next_library.hpp"
#include "interfaces/drop_in/common/settings.hpp"
#include "interfaces/drop_in/scalapack/application_mpi.hpp"

namespace inlay::drop_in::scalapack {
namespace {

/// BLACS's own, with the grid's processes by rows.
int communicator_of(const Grid& grid) {
    static Next<void(const int*, const int*, int*)> get("blacs_get_");
    constexpr int system_context = 10;
    int handle = 0;
    get.get()(&grid.context, &system_context, &handle);
    return handle;
}

/// Leaves on every process of the grid the largest of each of these numbers, none of them negative.
void keep_largest(const Grid& grid, std::span<int> numbers) {
    using Int = const int*;
    using Flag = const char*;
    static Next<void(Int, Flag, Flag, Int, Int, int*, Int, int*, int*, Int, Int, Int)> largest(
        "igamx2d_");
    if (grid.size() == 1 || numbers.empty()) return;
    const int count = int(numbers.size());
    const int one = 1;
    const int none = -1;  // no places are wanted, and no one process gets the result
    largest.get()(&grid.context, "A", " ", &count, &one, numbers.data(), &count, nullptr, nullptr,
                  &none, &none, &none);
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
    : grid_(grid_of(operands.front().stored)) {
    for (const Operand& operand : operands) {
        const auto matrix = describe(grid_, type, operand);
        valid_ = matrix.has_value();
        if (!matrix) return;
        arrays[matrices_.size()] = matrix->array;
        matrices_.push_back(*matrix);
    }
}

bool Placement::all_can_tile(Request& request, bool has_workspace) const {
    request.ranks = grid_.size();
    if (!is_large_enough(request) || !mpi_is_inlays()) return false;
    const bool valid_here =
        has_workspace && std::ranges::all_of(matrices_, &SubMatrix::ld_is_valid);
    if (grid_.size() == 1) return valid_here && backend_is_ready();
    request.communicator = communicator_of(grid_);
    int cannot = valid_here && may_tile() && mpi_allows_threads() && backend_is_ready() ? 0 : 1;
    keep_largest(grid_, {&cannot, 1});
    return cannot == 0;
}

bool Placement::suits_factors() const {
    const SubMatrix& a = matrices_.front();
    const auto is_aligned = [&](const SubMatrix& matrix) {
        return matrix.has_plain_descriptor && matrix.rows.block == a.cols.block &&
               matrix.rows.starts_at_corner() &&
               matrix.rows.owner(matrix.rows.begin) == a.rows.owner(a.rows.begin);
    };
    return a.cols.starts_at_corner() && std::ranges::all_of(matrices_, is_aligned);
}

std::vector<Index> Placement::all_pivots() const {
    return std::vector<Index>(std::min(matrices_.front().rows.count, matrices_.front().cols.count));
}

void Placement::gather_pivots(Pivots local, std::span<Index> all) const {
    const Dimension& rows = matrices_.front().rows;
    std::vector<int> known(all.size());
    for_each_local_pivot(rows, std::ssize(all), [&](Index step, Index place) {
        known[step] = static_cast<const int*>(local.address)[place];
    });
    keep_largest(grid_, known);
    std::ranges::transform(known, all.begin(), [&](int pivot) { return pivot - rows.begin; });
}

void Placement::keep_local_pivots(std::span<const Index> all, Pivots local) const {
    const Dimension& rows = matrices_.front().rows;
    for_each_local_pivot(rows, std::ssize(all), [&](Index step, Index place) {
        static_cast<int*>(local.address)[place] = int(all[step] + rows.begin);
    });
}

}  // namespace inlay::drop_in::scalapack
