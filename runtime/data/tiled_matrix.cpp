#include "runtime/data/tiled_matrix.hpp"

#include "runtime/starpu/engine.hpp"

namespace inlay {

TileStore::TileStore(const Engine& engine, Distribution distribution, Layout layout,
                     std::size_t entry_bytes, const Home* local, const MakeBuffer& make)
    : distribution_(std::move(distribution)), layout_(layout) {
    const ProcessGrid& grid = distribution_.grid;
    if (grid.ranks().size() > 1) transposed_grid_ = grid.transposed();
    if (!grid.contains(engine.ranks().rank())) return;
    const ProcessGrid::Place me = place_.emplace(grid.place_of(engine.ranks().rank()));

    // Whole columns go round the GPUs, so that a row swap stays on one.
    const Index columns = std::ssize(distribution_.cols.strips());
    const std::vector<int> gpus =
        engine.gpu_count() > 1 ? deal_blocks(columns, engine.gpu_speeds()) : std::vector<int>{};
    const int only_gpu = engine.gpu_count() == 0 ? no_gpu : 0;
    int own_columns = 0;
    Index entries_so_far = 0;
    Shape corner;  // of the tile in the caller's array
    for (const Strip& col : distribution_.cols.strips()) {
        if (col.process != me.col) continue;
        const int gpu = gpus.empty() ? only_gpu : gpus[own_columns++];
        corner.rows = 0;
        for (const Strip& row : distribution_.rows.strips()) {
            if (row.process != me.row) continue;
            const Shape shape = stored_shape({row.indices.size(), col.indices.size()}, layout);
            auto& buffer = buffers_[{row.number, col.number}];
            if (make) {
                buffer = make(shape, gpu);
            } else if (local == nullptr) {
                buffer =
                    engine.executor().allocate(shape, entry_bytes, Buffer::Life::lasting, gpu, {});
            } else {
                const Shape start = stored_shape(corner, layout);
                Home home = *local;
                const Index offset =
                    home.packed ? entries_so_far : start.rows + start.cols * home.ld;
                home.data = static_cast<std::byte*>(home.data) + offset * Index(entry_bytes);
                if (home.packed) home.ld = shape.rows;
                entries_so_far += shape.rows * shape.cols;
                buffer = std::make_shared<Buffer>(shape, entry_bytes, home, gpu);
            }
            if (!make) buffer->place = {row.number, col.number};
            corner.rows += row.indices.size();
        }
        corner.cols += col.indices.size();
    }
}

std::shared_ptr<Buffer> TileStore::buffer(Index row_strip, Index col_strip) const {
    const auto found = buffers_.find({row_strip, col_strip});
    return found == buffers_.end() ? nullptr : found->second;
}

}  // namespace inlay
