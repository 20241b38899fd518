#include "interfaces/registration.hpp"

#include "interfaces/mirror.hpp"
#include "runtime/error.hpp"

namespace inlay::detail {
namespace {

bool same_matrix(const View& a, const View& b) {
    const auto key = [](const View& view) {
        return std::tie(view.data, view.rows, view.cols, view.ld, view.layout, view.entry_bytes,
                        view.spread, view.blocks_above, view.blocks_to_the_left);
    };
    return key(a) == key(b);
}

}  // namespace

void prepare_for_transfers(Graph& graph) {
    constexpr std::size_t pieces_in_flight = std::size_t{256} << 20;
    graph.set_window(std::min(pieces_in_flight, graph.gpu_memory() / 32));
    graph.set_priority(Priority{.level = 1 << 30, .urgent = true});
}

template <class Visit>
void Registration::for_each_mirrored_tile(int rank, Visit visit) {
    with_type_of_size(view_.entry_bytes, [&]<class T>(T /*type*/) {
        const Block<T> all{static_cast<T*>(home_.data), 0, 0, home_.ld,
                           view_.layout == Layout::row_major};
        Shape corner;
        Index current_strip = -1;
        Index width = 0;
        TiledMatrix<T>(store_).for_each_tile_of(
            rank, [&](const Tile<T>& tile, const Strip&, const Strip& col) {
                if (std::exchange(current_strip, col.number) != col.number)
                    corner = {0, corner.cols + width};
                visit(tile, all.sub(corner.rows, corner.cols, tile.rows(), tile.cols()));
                corner.rows += tile.rows();
                width = tile.cols();
            });
    });
}

Registration::Registration(const Engine& engine, const Argument& argument, const Tiling& tiling,
                           bool mirrored)
    : footprint_(argument.footprint()),
      view_(argument.view),
      home_(argument.home),
      tile_(tiling.tile),
      mirrored_(mirrored),
      store_(std::make_shared<TileStore>(
          engine, argument.distribution(engine, tile_),
          mirrored && tiling.rows_contiguous ? Layout::row_major : view_.layout, view_.entry_bytes,
          mirrored ? nullptr : &home_)) {
    if (!mirrored) return;
    for_each_mirrored_tile(engine.ranks().rank(), [this]<class T>(Tile<T> tile, Block<T> callers) {
        const std::weak_ptr<Buffer> buffer = std::exchange(tile.buffer, nullptr);
        buffer.lock()->load_lazily([this, buffer, tile, callers]() mutable {
            tile.buffer = buffer.lock();
            Mirror<T>::load(*loader_, callers, tile);
        });
    });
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

// Each step is ordered by StarPU after the tile's last writer.
void Registration::write_back(Engine& engine) {
    if (!store_) return only_call_->drain();
    const std::scoped_lock lock(writing_);
    try {
        Graph graph(engine, Graph::Span::this_rank);
        prepare_for_transfers(graph);
        if (mirrored_) {
            for_each_mirrored_tile(graph.rank(), [&]<class T>(const Tile<T>& tile, Block<T> home) {
                if (tile.buffer->take_modified()) Mirror<T>::store(graph, tile, home);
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
    Graph after_readers(engine, Graph::Span::this_rank);
    if (store_) {
        for (const auto& [place, buffer] : store_->buffers()) after_readers.follow(buffer);
    }
    write_back(engine);
    after_readers.drain();
}

void Registration::await_prefetches() const {
    if (!store_ || mirrored_) return;
    for (const auto& [place, buffer] : store_->buffers()) buffer->await_prefetches();
}

}  // namespace inlay::detail
