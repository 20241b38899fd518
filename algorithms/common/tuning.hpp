#pragma once
// The numbers that the plans go by. Sizes are in rows or columns unless they say otherwise. Only a
// value that names a measurement rests on one; the others are rules of thumb. docs/tuning.md gives
// the rules that use them.

#include "inlay/types.hpp"

namespace inlay::tuning {

// A call's memory.
constexpr double workspace_share = 0.1;  ///< Of a rank's operands, for its temporaries.
constexpr double least_workspace = 8 << 20;
constexpr double copy_share = 0.04;  ///< Of a rank's operands, for one copy of a part.
constexpr double least_copy = 16 << 20;
constexpr double records_share = 0.03;  ///< Of a matrix, for StarPU's records of its tiles.
constexpr double free_tiles = 256;      ///< Any matrix may have so many beyond that.

// Short calls, which run on the caller's thread.
constexpr Index widest_inline = 2048;            ///< Of a panel. Beyond it, several streams gain.
constexpr double longest_inline_seconds = 0.03;  ///< Other threads' calls wait for it.
/// Measured: CUDA copies pageable memory at a third of the rate that the workers reach together.
constexpr double most_inline_host_bytes = 48 << 20;
constexpr double most_flops_on_a_core = 4e6;  ///< As long as a trip to a worker and back, 0.1 ms.
constexpr double steps_in_a_launch = 3;  ///< Measured: a task takes 7 microseconds of the caller.
constexpr double flops_in_a_byte = 4;    ///< That a core does while it reads one.

// Batches.
constexpr double shortest_batch_task = 50e-6;    ///< Seconds: as long as a call's own cost.
constexpr double longest_batch_task = 2e-3;      ///< On a core, unless one item takes longer.
constexpr double batch_workspace = 512 << 20;    ///< Bytes on a GPU, or a quarter of its memory.
constexpr double largest_batch_item = 64 << 20;  ///< Bytes, for a GPU.
constexpr double items_to_fill_a_gpu = 128;

// Tiles on a GPU.
constexpr double gpu_width = 2048;  ///< Measured: where cuBLAS's DGEMM reaches its rate on an H100.
constexpr Index least_gpu_width = 256;
constexpr Index strips_on_gpu = 12;   ///< A GPU holds so many of a host matrix's tall tiles,
constexpr Index squares_on_gpu = 32;  ///< or so many of its square ones.
constexpr Index largest_gpu_square = 4096;
constexpr Index product_strips = 8;  ///< Of a host C, so that little is left to move at the end.

// When the other GPUs help with operands that lie on one.
constexpr double least_shared_seconds = 0.02;  ///< In less, the chain of tasks sets the time.
constexpr double gain_over_transfers = 2;      ///< Time saved, over that of the trip and return.

// Tiles on cores.
constexpr Index tiles_per_core = 2;  ///< Along a side, so that a late core holds up little.
constexpr Index widest_core_tile = 1024;
constexpr Index least_distributed_width = 128;
constexpr Index least_core_square = 192;
constexpr Index least_product_side = 64;
constexpr Index sweeps_per_core = 4;            ///< Tiles, for work on each entry by itself.
constexpr Index least_sweep_entries = 1 << 16;  ///< Fewer are not worth a task.
constexpr Index least_solve_width = 48;   ///< With fewer columns each, the cores share B's rows.
constexpr Index solve_step = 256;         ///< They then take this much of the triangle at a time,
constexpr Index solve_steps_in_tile = 4;  ///< on tiles of at least so many steps' rows.

/// A panel's width is `factor` times the root of the columns, to the nearest `unit`, up to `most`.
struct PanelRule {
    double factor;
    Index unit;
    Index most;
};
constexpr PanelRule gpu_panel{6, 256, 2048};       ///< Measured: sweeps of LU on an H100.
constexpr PanelRule core_panel{4, 48, 384};        ///< Measured: sweeps of LU on two x86 hosts.
constexpr PanelRule mixed_panel{11.5, 256, 3072};  ///< FP16 and emulated updates need more depth.
constexpr double small_matrix_panels = 8;    ///< On a GPU, more of them cost too many launches,
constexpr double small_matrix_width = 1024;  ///< until they are this wide.
constexpr double panels_per_core = 5;        ///< With fewer, the chain of panels sets the time.
constexpr Index few_panels = 48;             ///< A matrix with no more is quick at any width.
constexpr Index least_columns_on_gpu = 24;   ///< Block columns, of a matrix that does not fit.
constexpr Index columns_in_transit = 4;  ///< Beside a group: two arriving, one in use, one leaving.
constexpr Index panels_in_transit = 3;   ///< The same for Cholesky.

// A factorization's temporaries.
constexpr double panels_held = 3;            ///< One is factored while two are still being applied.
constexpr double lu_workspace_share = 0.06;  ///< More look-ahead keeps cores busy near the end.
constexpr double pieces_under_way = 8;       ///< Of long messages.
constexpr Index widest_substituted =
    64;  ///< Of a last panel on a GPU, whose inverse would not pay.
constexpr double least_panel_workspace = 16 << 20;  ///< Bytes, in Cholesky, QR and getri.

// Cholesky, QR and getri.
constexpr Index cholesky_squares = 4;  ///< In a tile: little of the other triangle crosses a bus.
constexpr Index least_cholesky_rows = 1536;  ///< Of a distributed tile, where it is cut.
constexpr double cholesky_columns = 10;      ///< Block columns, over the root of the cores.
constexpr Index least_cholesky_width = 96;   ///< On cores, as is the next.
constexpr Index widest_cholesky_tile = 512;
constexpr Index tall_ratio = 8;  ///< From this many rows to a column, QR's cores share the rows,
constexpr Index widest_tall_panel = 128;  ///< in panels of up to this.
constexpr Index widest_t_by_gemm = 512;   ///< Measured: up to it, cuBLAS's TRMM is the slower.
constexpr Index inversion_steps = 8;      ///< Of a small getri on one GPU.

// LDL^T.
constexpr Index ldl_panel = 120;       ///< With the column that a block may add, under 128.
constexpr Index wide_ldl_panel = 248;  ///< Measured: on an H100 it gains 11% at order 16384,
constexpr Index least_order_for_wide_ldl = 12000;  ///< where the updates take half of the time.
constexpr Index least_ldl_panel = 48;              ///< On cores.
constexpr Index ldl_panels_on_cores = 64;      ///< With fewer, they take longer than the updates.
constexpr double core_cache_bytes = 1 << 20;   ///< For a core's rows of a panel.
constexpr Index ldl_panels_in_core_solve = 2;  ///< A solve's panel is so many times as wide.
constexpr Index ldl_panels_in_gpu_solve = 4;
constexpr Index largest_inline_ldl = 4096;  ///< Its columns, not its flops, set its time.

// The eigensolver.
constexpr Index strips_in_a_slab =
    4;  ///< A worker's strips of A, and the width of its vectors in those.
constexpr Index widest_core_strip = 256;
constexpr Index least_gpu_slab = 1024;  ///< Measured: on an H100, narrower ones only add tasks.
constexpr Index sums_on_a_gpu = 2;      ///< Of the strips' products, so that two streams have work.
constexpr Index largest_leaf = 128;
constexpr Index batches_of_sweeps = 16;
constexpr Index most_sweeps_in_a_batch = 1024;
constexpr Index largest_vendor_heev = 8192;    ///< cuSOLVER's workspace is four matrices.
constexpr Index largest_gathered_heev = 192;   ///< Of a distributed matrix, for the vendor's call.
constexpr double eigen_steps_in_a_column = 7;  ///< Measured: where cuSOLVER loses, on an H200.
constexpr double eigen_hand_overs = 1000;      ///< The stages' fixed time, in starts of a task.

// The SVD.
constexpr double qr_before_svd = 1.6;         ///< From this many rows to a column, QR saves flops.
constexpr Index largest_lapack_svd = 1024;    ///< It has one core.
constexpr Index largest_cusolver_svd = 4096;  ///< Its workspace is eight matrices.
/// Measured on an H100 and an H200: the small stages' time with vectors, over the eigensolver's.
constexpr double svd_over_eigen = 1.5;
constexpr double complex_svd_over_real = 1.05;
constexpr double lapack_svd_beside_gpu = 0.3;  ///< Measured: its share of GEMM's rate there.
constexpr Index largest_short_svd_leaf = 16;   ///< A short call has one core for all its leaves.

}  // namespace inlay::tuning
