#include "interfaces/memory/argument.hpp"

#include "interfaces/memory/enumerators.hpp"
#include "runtime/base/error.hpp"

namespace inlay::detail {
namespace {

constexpr Index largest_extent = (Index{1} << 31) - 1;

/// One dimension of a block-cyclic matrix.
struct Cycle {
    Index block;
    int processes;
    int first;
    Index blocks_skipped;

    [[nodiscard]] Index owned_among(Index extent, int process) const {
        const Index turn = (process - first + processes) % processes;
        const Index blocks = extent / block;
        const Index rest = blocks % processes == turn ? extent % block : 0;
        return (blocks / processes + (turn < blocks % processes ? 1 : 0)) * block + rest;
    }
    [[nodiscard]] int process_of(Index block_number) const {
        return int((first + blocks_skipped + block_number) % processes);
    }
    [[nodiscard]] Index skipped(int process) const {
        return owned_among(blocks_skipped * block, process);
    }
    [[nodiscard]] Index owned(Index extent, int process) const {
        return owned_among(blocks_skipped * block + extent, process) - skipped(process);
    }

    /// Blocks much larger than a tile are cut, if they have a fitting divisor.
    [[nodiscard]] Axis axis(Index extent, Index tile) const {
        Index part = std::min(block, tile);
        const bool one_block = block >= extent;
        while (!one_block && block % part != 0 && part > tile / 4) --part;
        if (!one_block && block % part != 0) part = block;
        std::vector<int> owners(ceil_div(extent, part));
        for (Index i = 0; i < std::ssize(owners); ++i) {
            owners[i] = process_of(i * part / block);
        }
        return {extent, part, std::max<Index>(1, tile / part), owners};
    }
};

Cycle row_cycle(const View& view) {
    const BlockCyclic& spread = view.spread.value();
    return {spread.row_block, spread.grid_rows, spread.first_row, view.blocks_above};
}
Cycle col_cycle(const View& view) {
    return row_cycle(view.transposed());
}
ProcessGrid grid_of(const BlockCyclic& spread) {
    return {spread.grid_rows, spread.grid_cols, spread.rank_order};
}
/// A number that is no layout stays as it is, so that a call refuses it.
Layout other(Layout layout) {
    if (layout == Layout::row_major) return Layout::column_major;
    return layout == Layout::column_major ? Layout::row_major : layout;
}
void* entry_at(const View& view, Shape corner) {
    const Shape stored = stored_shape(corner, view.layout);
    if (view.data == nullptr) return nullptr;
    return static_cast<std::byte*>(view.data) +
           (stored.rows + stored.cols * view.ld) * Index(view.entry_bytes);
}

void check_spread(const char* name, const BlockCyclic& spread, int ranks) {
    require_enumerator(spread.rank_order);
    require(std::min(spread.row_block, spread.col_block) >= 1 &&
                std::max(spread.row_block, spread.col_block) <= largest_extent,
            "{} cannot have blocks of {} x {}", name, spread.row_block, spread.col_block);
    require(spread.grid_rows >= 1 && Index{spread.grid_rows} * spread.grid_cols == ranks,
            "{} is on a {} x {} grid, and the runtime has {} ranks", name, spread.grid_rows,
            spread.grid_cols, ranks);
    require(spread.first_row >= 0 && spread.first_row < spread.grid_rows && spread.first_col >= 0 &&
                spread.first_col < spread.grid_cols,
            "{} starts at process ({}, {}), outside its grid", name, spread.first_row,
            spread.first_col);
}

}  // namespace

View View::sub(Range sub_rows, Range sub_cols) const {
    const auto inside = [](Range range, Index extent) {
        return 0 <= range.begin && range.begin <= range.end && range.end <= extent;
    };
    require(inside(sub_rows, rows) && inside(sub_cols, cols),
            "rows [{}, {}) and columns [{}, {}) are not inside a {} x {} matrix", sub_rows.begin,
            sub_rows.end, sub_cols.begin, sub_cols.end, rows, cols);
    View part = *this;
    part.rows = sub_rows.size();
    part.cols = sub_cols.size();
    if (part.rows == 0 || part.cols == 0) return part;
    if (!spread) {
        part.data = entry_at(*this, {sub_rows.begin, sub_cols.begin});
        return part;
    }
    const auto blocks_before = [](Range range, Index block) {
        require(
            block >= 1 && range.begin % block == 0,
            "a distributed sub-matrix must start at a block's corner, and {} is no multiple of {}",
            range.begin, block);
        return range.begin / block;
    };
    part.blocks_above += blocks_before(sub_rows, spread->row_block);
    part.blocks_to_the_left += blocks_before(sub_cols, spread->col_block);
    return part;
}

View View::transposed() const {
    View flipped = *this;
    std::swap(flipped.rows, flipped.cols);
    std::swap(flipped.blocks_above, flipped.blocks_to_the_left);
    flipped.layout = other(layout);
    if (spread) {
        flipped.spread = {spread->col_block, spread->row_block,         spread->grid_cols,
                          spread->grid_rows, other(spread->rank_order), spread->first_col,
                          spread->first_row};
    }
    return flipped;
}

Shape local_shape(const View& view, int rank) {
    const auto [row, col] = grid_of(view.spread.value()).place_of(rank);
    return {row_cycle(view).owned(view.rows, row), col_cycle(view).owned(view.cols, col)};
}

std::pair<std::vector<Index>, std::vector<Index>> local_indices(const View& view, int rank) {
    const auto rows_of = [rank](const View& seen) {
        const int mine = seen.spread ? grid_of(*seen.spread).place_of(rank).row : 0;
        std::vector<Index> rows;
        for (Index row = 0; row < seen.rows; ++row) {
            if (!seen.spread || row_cycle(seen).process_of(row / seen.spread->row_block) == mine)
                rows.push_back(row);
        }
        return rows;
    };
    return {rows_of(view), rows_of(view.transposed())};
}

int owner_of_block(const View& view, Index row, Index col) {
    return grid_of(view.spread.value())
        .rank_at(row_cycle(view).process_of(row), col_cycle(view).process_of(col));
}

bool is_for_cores(const gpu::Address& address) {
    const bool launches_kernels = MemoryNodes::current().gpu_count() > 0;
    return address.open_to_cores ||
           (address.kind == gpu::Address::Kind::managed && !launches_kernels);
}

int gpu_of(const Engine& engine, const gpu::Address& address, const char* name) {
    if (is_for_cores(address)) return no_gpu;
    for (int gpu = 0; gpu < engine.gpu_count(); ++gpu) {
        if (engine.resources().gpus[gpu].device.id == address.device) return gpu;
    }
    if (address.kind == gpu::Address::Kind::managed) return 0;  // any GPU reaches it
    fail(Fault::invalid_argument,
         "{} is on GPU {}, which this runtime does not use; the option `gpus`, or INLAY_GPUS, says "
         "how many it takes",
         name, address.device);
}

void Argument::resolve(const Engine& engine) {
    require_enumerator(view.layout);
    require(view.rows >= 0 && view.cols >= 0, "{}", info());
    require(std::max({view.rows, view.cols, view.ld}) <= largest_extent,
            "{} with a leading dimension of {}; each is limited to {}", info(), view.ld,
            largest_extent);
    require(mode == Mode::read || !view.conjugated,
            "{} is written, so it cannot be a conjugated view", name);
    if (root) {
        const int ranks = engine.ranks().size();
        require(*root >= 0 && *root < ranks, "there is no rank {}", *root);
        require(!view.spread, "the matrix on rank {} must be a local one", *root);
        const Shape block{std::max<Index>(1, view.rows), std::max<Index>(1, view.cols)};
        view.spread = {block.rows, block.cols, 1, ranks, Layout::row_major, 0, *root};
    }
    local = shape();
    Shape corner;
    if (view.spread) {
        check_spread(name, *view.spread, engine.ranks().size());
        local = local_shape(view, engine.ranks().rank());
        const auto [row, col] = grid_of(*view.spread).place_of(engine.ranks().rank());
        corner = {row_cycle(view).skipped(row), col_cycle(view).skipped(col)};
    }
    if (local.entries() == 0) return;
    const Index line =
        stored_shape(corner, view.layout).rows + stored_shape(local, view.layout).rows;
    require(view.ld >= line, "{} has a leading dimension of {}, and needs at least {}", name,
            view.ld, line);
    require(view.data != nullptr, "{}, and its data is null", info());
    void* const data = entry_at(view, corner);
    const gpu::Address address = gpu::locate(data);
    using Kind = gpu::Address::Kind;
    home = {data, view.ld, gpu_of(engine, address, name)};
    pageable = !on_gpu() && address.kind != Kind::pinned;
    if (address.kind != Kind::pageable) stream_device = address.device;
}

Argument on_root(Argument local, int root, int rank, Shape shape) {
    if (rank != root)
        local.view = {nullptr, shape.rows,           shape.cols,
                      1,       Layout::column_major, local.view.entry_bytes};
    local.root = root;
    return local;
}

MatrixInfo Argument::info() const {
    MatrixInfo a{name,         view.rows,   view.cols, view.entry_bytes,
                 real_bytes(), view.layout, local,     home.gpu};
    if (view.spread) {
        a.block = {view.spread->row_block, view.spread->col_block};
        a.grid = {view.spread->grid_rows, view.spread->grid_cols};
        a.on_one_rank = root.has_value();
    }
    return a;
}

AddressRange Argument::addresses() const {
    const Shape stored = stored_shape(local, view.layout);
    const auto entry = Index(view.entry_bytes);
    return {AddressRange::address(home.data), stored.rows * entry, home.ld * entry, stored.cols};
}

Distribution Argument::distribution(const Engine& engine, Shape tile) const {
    if (shape().entries() == 0) tile = {Axis::all_blocks, Axis::all_blocks};
    if (!view.spread || shape().entries() == 0)
        return {Axis(view.rows, tile.rows, 1), Axis(view.cols, tile.cols, 1),
                view.spread ? grid_of(*view.spread) : ProcessGrid(engine.ranks().rank())};
    return {row_cycle(view).axis(view.rows, tile.rows), col_cycle(view).axis(view.cols, tile.cols),
            grid_of(*view.spread)};
}

}  // namespace inlay::detail
