#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <set>

#include "interfaces/memory/written_part.hpp"
#include "runtime/graph/graph.hpp"

namespace inlay::detail {

/// A caller's matrix as StarPU's tiles, for as long as calls use it.
class Registration {
public:
    /// With `staged`, the tiles are copies of that life, loaded when they are needed.
    Registration(const Engine& engine, const Argument& argument, const Tiling& tiling,
                 std::optional<Buffer::Life> staged);
    /// Memory that one call's tasks reach by its address. It has no tiles, and nothing shares it.
    Registration(AddressRange addresses, std::shared_ptr<Sequence> call)
        : addresses_(addresses), only_call_(std::move(call)) {}

    [[nodiscard]] const AddressRange& addresses() const { return addresses_; }
    [[nodiscard]] const std::shared_ptr<const TileStore>& store() const { return store_; }
    /// Whether the store is that view's transpose.
    [[nodiscard]] bool flipped_in(const View& view) const { return view.layout != view_.layout; }
    [[nodiscard]] bool serves(const Argument& argument, const Tiling& tiling) const;
    /// A call will write the view, or the part of it that the tiling says. Tiles bring back only
    /// what some call writes.
    void note_write(const View& view, const Tiling& tiling);

    /// The graph for the loads and stores that the call now being submitted causes.
    void load_through(Graph& graph) { loader_ = &graph; }
    /// Held while a call that writes it is submitted, so a write-back is wholly before or after.
    [[nodiscard]] std::unique_lock<std::mutex> lock_for_writing() {
        return std::unique_lock(writing_);
    }

    /// For every call that shares it, whichever caused the load.
    void pass_on_failed_loads(Sequence& call);
    /// Returns when the caller's memory has all that the calls submitted so far write.
    void write_back(Engine& engine);
    /// The same, and when those that read it are done too. Only in a call's turn.
    void retire(Engine& engine);
    /// Once its calls are done: returns when nothing reads the caller's memory any more.
    void await_prefetches() const;

private:
    template <class Visit>
    void for_each_staged_tile(Visit visit);
    Graph& loader_for(const Buffer& tile);
    [[nodiscard]] std::function<Range(Index)> written_parts(const Strip& row,
                                                            const Strip& col) const;

    AddressRange addresses_;
    std::shared_ptr<Sequence> only_call_;
    View view_;
    Home home_;
    Shape tile_;
    bool staged_ = false;
    WrittenPart written_;
    bool guards_other_triangle_ = false;
    std::shared_ptr<const TileStore> store_;
    Graph* loader_ = nullptr;
    std::set<const Buffer*> being_stored_;
    std::mutex loads_mutex_;
    std::set<std::shared_ptr<Sequence>> loads_;
    std::mutex writing_;
    std::optional<Error> failure_;  // of a write-back, which any call may have asked for
};

/// For transfers: they overtake the arithmetic, and have a workspace of their own.
GraphSetup setup_for_transfers(const Engine& engine);

}  // namespace inlay::detail
