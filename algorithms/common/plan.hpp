#pragma once
// A plan says how an algorithm's matrices are cut and how much memory it takes, from their shapes
// and the machine. Each algorithm has its own beside it. These are the rules that they share.

#include <functional>

#include "algorithms/common/tuning.hpp"
#include "runtime/base/error.hpp"
#include "runtime/graph/graph.hpp"

namespace inlay {

/// All that a plan knows of a matrix. A message prints it as "A is 3 x 4".
struct MatrixInfo {
    const char* name;
    Index rows;
    Index cols;
    std::size_t entry_bytes;
    std::size_t real_bytes;  ///< Of an entry, or of each part of a complex one.
    Layout layout;
    Shape local;  ///< This rank's part.
    int gpu = no_gpu;
    std::optional<Shape> block{};  ///< If it is distributed.
    GridSize grid{};
    bool on_one_rank = false;  ///< It counts as distributed, but is a single block.

    [[nodiscard]] Shape shape() const { return {rows, cols}; }
    [[nodiscard]] Index steps() const { return std::min(rows, cols); }
    [[nodiscard]] bool on_gpu() const { return gpu != no_gpu; }
    [[nodiscard]] double bytes_of(Shape part) const { return part.entries() * double(entry_bytes); }
    [[nodiscard]] double flops_in_an_operation() const { return entry_bytes > real_bytes ? 4 : 1; }
    [[nodiscard]] MatrixInfo transposed_if(bool wanted) const;
};

/// The workers that share a matrix's columns: those of one process row.
struct RowOfWorkers {
    int cores = 0;
    int gpus = 0;             ///< If there are any, the cores do not count.
    double width_factor = 1;  ///< Of the GPUs.
};

/// The machine that a plan is for, with what the user has chosen.
struct Target {
    const Engine& engine;
    RowOfWorkers own;   ///< This rank's.
    RowOfWorkers most;  ///< Of any rank. All must cut a distributed matrix alike.
    std::optional<Index> tile_width;
    PanelMethod panel_method = PanelMethod::automatic;
    bool emulates = false;
    bool runs_inline = false;  ///< As a short call, unless the plan needs the workers.
    /// Whether any rank's operands are beyond its GPUs. The ranks learn that only once they have
    /// reserved their memory, so it may change tiles alone.
    bool beyond_gpus = false;
    double operand_bytes = 0;  ///< On this rank, of all the call's matrices.
    std::function<std::size_t(int gpu)>
        room_on{};  ///< What is free there, if a matrix is on one of several.
};

/// How a matrix is cut into tiles, as it is seen.
struct Tiling {
    /// Of a local matrix. Of a distributed one, the most of a rank's rows and columns in a tile.
    Shape tile;
    /// False where the routine can work with the tiles that earlier calls left.
    bool insist = false;
    bool exact = false;            ///< Tasks count on these tiles, so none are joined.
    bool rows_contiguous = false;  ///< If the tiles are copies anyway. Ranks may differ in that.
    bool lent = false;             ///< If it is on one GPU, the others work on it too.
    std::optional<Triangle> written{};       ///< Where the call must not write the other one.
    Diagonal diagonal = Diagonal::non_unit;  ///< A unit diagonal is not written either.
    bool of_transpose = false;               ///< All the above is said of the matrix's transpose.

    [[nodiscard]] Tiling transposed_if(bool wanted) const;
    /// For a matrix that was seen as lower, and of which only this triangle is written.
    [[nodiscard]] Tiling writing(Triangle triangle, Diagonal its = Diagonal::non_unit) const;
};

/// The arithmetic of a factorization's updates. Only floats take any but their own, exact one.
enum class Updates { exact, tf32, fp16 };

/// A panel's width, where the tiles do not give it.
using PanelWidth = std::optional<Index>;

struct Plan {
    std::vector<Tiling> tilings;  ///< One for each matrix.
    PanelWidth width{};
    double workspace = 0;         ///< Bytes of temporaries, where the matrices are.
    double copies = 0;            ///< Bytes of copies of whole matrices, wherever there is room.
    bool copies_parts = false;    ///< To join, conjugate or convert them.
    bool keeps_to_gpus = false;   ///< For a few short tasks, a core would copy a whole tile.
    bool keeps_to_cores = false;  ///< Its tiles would not fit a GPU.
    bool needs_workers = false;  ///< It takes far longer than its flops say, so it is never inline.

    /// With one more matrix.
    [[nodiscard]] Plan with(const Tiling& tiling) && {
        tilings.push_back(tiling);
        return std::move(*this);
    }
};

/// As a tile's side: all that a rank has.
constexpr Index uncut = Axis::all_blocks;

/// The side that cuts an extent into so many parts, unless that is below `least`.
Index cut(Index extent, Index parts, Index least);
/// How far the GPUs favour wide tiles of A: 1 for FP64 on an H100.
double width_factor(const Target& target, const MatrixInfo& a);
Index gpu_width(const Target& target, const MatrixInfo& a);
/// A tile of a host matrix: at most so wide, and as tall as the GPU's memory allows.
Shape strip_for_gpu(const Target& target, const MatrixInfo& a, Index width);

/// Whether the other GPUs should share this work on matrices that lie on A's.
bool others_help(const Target& target, const MatrixInfo& a, double flops);
bool others_help_to_factor(const Target& target, const MatrixInfo& a);

/// Whether a distribution or the user's width leaves the routine no choice.
inline bool tiles_are_given(const Target& target, const MatrixInfo& a) {
    return a.block || target.tile_width;
}
/// For work on each entry by itself, or on whole columns.
Tiling tiling_for_sweep(const Target& target, const MatrixInfo& a);
inline Plan plan_sweep(const Target& target, const MatrixInfo& a) {
    return {{tiling_for_sweep(target, a)}};
}
/// For work that halves a triangle. Most of the other triangle's tiles stay untouched.
Tiling tiling_in_squares(const Target& target, const MatrixInfo& a);
/// The same where only this triangle is written.
Tiling tiling_of_triangle(const Target& target, const MatrixInfo& a, Triangle triangle,
                          Diagonal diagonal = Diagonal::non_unit);
/// With neighbours joined, where StarPU's records of so many tiles would take too much memory.
Tiling with_few_tiles(const MatrixInfo& a, Tiling tiling);

/// The bytes of the whole square that is made of a piece of A's diagonal.
double square_workspace(const MatrixInfo& a);
/// The bytes that a rank may hold of panels and their products, beside this much of a matrix.
double panel_workspace(Shape local, Index width, std::size_t entry_bytes);
/// The same for A, but less where it is too narrow to fill that.
double panel_workspace(const MatrixInfo& a, Index width);

/// Bounds a call's temporaries, from the bytes of its operands on this rank and on the average one.
void limit_temporaries(GraphSetup& setup, const Engine& engine, double own_bytes,
                       double mean_bytes);
/// The most bytes of staged pieces that are under way at once.
std::size_t staging_workspace(const Engine& engine);

/// The bytes that each GPU needs for work to fit. The matrices are dealt to the GPUs, so one of
/// several may have a `block_column` more than its share. Any of them may hold all the workspace.
double need_on_each_gpu(double matrices, double workspace, Index gpus, double block_column = 0);
/// By that rule, whether a call's operands on the host are too large to stay on this rank's GPUs.
bool is_beyond_gpus(const Engine& engine, double host_bytes, double planned_workspace = 0);

}  // namespace inlay

template <>
struct fmt::formatter<inlay::MatrixInfo> : formatter<string_view> {
    static auto format(const inlay::MatrixInfo& a, format_context& context) {
        // fmt::format_to would compile all of fmt into each unit.
        const std::string text = fmt::format("{} is {} x {}", a.name, a.rows, a.cols);
        return std::copy(text.begin(), text.end(), context.out());
    }
};
