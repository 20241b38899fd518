#include "interfaces/memory/registration.hpp"

#include "interfaces/memory/staging.hpp"
#include "runtime/base/error.hpp"

namespace inlay::detail {
namespace {

bool same_matrix(const View& a, const View& b) {
    const auto key = [](const View& view) {
        return std::tie(view.data, view.rows, view.cols, view.ld, view.layout, view.entry_bytes,
                        view.spread, view.blocks_above, view.blocks_to_the_left);
    };
    return key(a) == key(b);
}

TileStore::MakeBuffer staged_tiles(std::optional<Buffer::Life> life, std::size_t entry_bytes) {
    if (!life) return {};
    return [=](Shape stored, int gpu) {
        return std::make_shared<Buffer>(stored, entry_bytes, *life, gpu);
    };
}

}  // namespace

GraphSetup setup_for_transfers(const Engine& engine) {
    return {.this_rank_alone = true,
            .priority = Priority{.level = 1 << 30, .urgent = true},
            .workspace_limit = staging_workspace(engine)};
}

template <class Visit>
void Registration::for_each_staged_tile(Visit visit) {
    with_type_of_size(view_.entry_bytes, [&]<class T>(T /*type*/) {
        const Block<T> all{static_cast<T*>(home_.data), 0, 0, home_.ld,
                           view_.layout == Layout::row_major};
        Shape corner;
        Index current_strip = -1;
        Index width = 0;
        TiledMatrix<T>(store_).for_each_local_tile(
            [&](const Tile<T>& tile, const Strip& row, const Strip& col) {
                if (std::exchange(current_strip, col.number) != col.number)
                    corner = {0, corner.cols + width};
                visit(tile, all.sub(corner.rows, corner.cols, tile.rows(), tile.cols()), row, col);
                corner.rows += tile.rows();
                width = tile.cols();
            });
    });
}

Registration::Registration(const Engine& engine, const Argument& argument, const Tiling& tiling,
                           std::optional<Buffer::Life> staged)
    : addresses_(argument.addresses()),
      view_(argument.view),
      home_{argument.home.data, argument.home.ld, argument.home.gpu, false, tiling.lent},
      tile_(tiling.tile),
      staged_(staged.has_value()),
      store_(std::make_shared<TileStore>(
          engine, argument.distribution(engine, tile_),
          staged && tiling.rows_contiguous ? Layout::row_major : view_.layout, view_.entry_bytes,
          &home_, staged_tiles(staged, view_.entry_bytes))) {
    if (!staged) return;
    for_each_staged_tile(
        [this]<class T>(Tile<T> tile, Block<T> callers, const Strip& row, const Strip& col) {
            const std::shared_ptr<Buffer> buffer = std::exchange(tile.buffer, nullptr);
            const auto own = [tile, weak = std::weak_ptr(buffer)] {
                return Tile<T>{weak.lock(), tile.rank, tile.window};
            };
            const auto load = [this, own, callers] {
                Staging<T>::load(loader_for(*own().buffer), callers, own());
            };
            const auto store = [this, own, callers, part_of = written_parts(row, col)] {
                Staging<T>::store(loader_for(*own().buffer), own(), callers, part_of);
                being_stored_.insert(own().buffer.get());
            };
            buffer->place = {row.number, col.number};
            buffer->stage({load, store});
        });
}

// StarPU does not order the cores' uses of the caller's memory, so a store must end before the
// next.
Graph& Registration::loader_for(const Buffer& tile) {
    if (being_stored_.contains(&tile)) {
        loader_->drain();
        being_stored_.clear();
    }
    const std::scoped_lock lock(loads_mutex_);
    loads_.insert(loader_->sequence());
    return *loader_;
}

void Registration::pass_on_failed_loads(Sequence& call) {
    const std::scoped_lock lock(loads_mutex_);
    for (const std::shared_ptr<Sequence>& loads : loads_) {
        if (const std::optional<Error> error = loads->failure()) call.record_failure(*error);
    }
}

// A distributed matrix's tiles decide its messages, so they cannot depend on what one rank holds.
bool Registration::serves(const Argument& argument, const Tiling& tiling) const {
    const bool flipped = flipped_in(argument.view);
    if (!store_ || !same_matrix(view_, flipped ? argument.view.transposed() : argument.view))
        return false;
    if (tiling.insist)
        return !flipped && tile_ == tiling.tile &&
               (tiling.rows_contiguous || store_->layout() == view_.layout);
    return !argument.distributed() ||
           tiling.tile == (flipped ? Shape{tile_.cols, tile_.rows} : tile_);
}

void Registration::note_write(const View& view, const Tiling& tiling) {
    written_.note_write(view.layout, tiling);
    if (staged_ || written_.is_all() || std::exchange(guards_other_triangle_, true)) return;
    TiledMatrix<std::byte>(store_).for_each_local_tile([&](const Tile<std::byte>& tile,
                                                           const Strip& row, const Strip& col) {
        const Index lines = stored_shape(tile.shape(), view_.layout).cols;
        tile.buffer->limit_copies_home(std::bind_front(patches_of, written_parts(row, col), lines));
    });
}

std::function<Range(Index)> Registration::written_parts(const Strip& row, const Strip& col) const {
    return view_.layout == Layout::row_major ? written_.of_tile(row.indices, col.indices)
                                             : written_.of_tile(col.indices, row.indices);
}

// Each step is ordered by StarPU after the tile's last writer.
void Registration::write_back(Engine& engine) {
    if (!store_) return only_call_->drain();
    const std::scoped_lock lock(writing_);
    try {
        Graph graph(engine, setup_for_transfers(engine));
        if (staged_) {
            for_each_staged_tile([&]<class T>(const Tile<T>& tile, Block<T> home, const Strip& row,
                                              const Strip& col) {
                if (tile.buffer->take_modified())
                    Staging<T>::store(graph, tile, home, written_parts(row, col));
            });
        } else {
            for (const auto& [place, buffer] : store_->buffers()) {
                if (buffer->take_modified()) graph.write_back(buffer);
            }
        }
        graph.wait();
    } catch (...) {
        failure_ = Error(Fault::task, current_error().what());
    }
    if (failure_) throw Error(*failure_);
}

void Registration::retire(Engine& engine) {
    Graph after_readers(engine, {.this_rank_alone = true});
    if (store_) {
        for (const auto& [place, buffer] : store_->buffers()) after_readers.follow(buffer);
    }
    write_back(engine);
    after_readers.drain();
}

void Registration::await_prefetches() const {
    if (!store_ || staged_) return;
    for (const auto& [place, buffer] : store_->buffers()) buffer->await_prefetches();
}

}  // namespace inlay::detail
