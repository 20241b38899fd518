#pragma once

#include <memory>
#include <mutex>

#include "interfaces/operand.hpp"
#include "runtime/graph.hpp"

namespace inlay::detail {

/// A caller's matrix as StarPU's tiles, for as long as calls use it.
class Registration {
public:
    /// With `mirrored`, the tiles are copies, loaded when first needed.
    Registration(const Engine& engine, const Argument& argument, const Tiling& tiling,
                 bool mirrored);
    /// Memory that one call's tasks reach by its address. It has no tiles, and nothing shares it.
    Registration(Footprint footprint, std::shared_ptr<Ledger> call)
        : footprint_(footprint), only_call_(std::move(call)) {}

    [[nodiscard]] const Footprint& footprint() const { return footprint_; }
    [[nodiscard]] const std::shared_ptr<const TileStore>& store() const { return store_; }
    /// Whether the store is that view's transpose.
    [[nodiscard]] bool flipped_in(const View& view) const { return view.layout != view_.layout; }
    [[nodiscard]] bool serves(const Argument& argument, const Tiling& tiling) const;

    /// The graph for the loads that the call now being submitted causes.
    void load_through(Graph& graph) { loader_ = &graph; }
    /// Held while a call that writes it is submitted, so a write-back is wholly before or after.
    [[nodiscard]] std::unique_lock<std::mutex> lock_for_writing() {
        return std::unique_lock(writing_);
    }

    /// Returns when the caller's memory has all that the calls submitted so far write.
    void write_back(Engine& engine);
    /// The same, and when those that read it are done too. Only in a call's turn.
    void retire(Engine& engine);
    /// Once its calls are done: returns when nothing reads the caller's memory any more.
    void await_prefetches() const;

private:
    template <class Visit>
    void for_each_mirrored_tile(int rank, Visit visit);

    Footprint footprint_;
    std::shared_ptr<Ledger> only_call_;
    View view_;
    Home home_;
    Shape tile_;
    bool mirrored_ = false;
    std::shared_ptr<const TileStore> store_;
    Graph* loader_ = nullptr;
    std::mutex writing_;
    std::optional<Error> failure_;  // of a write-back, which any call may have asked for
};

/// For transfers: they overtake the arithmetic, and have a window of their own.
void prepare_for_transfers(Graph& graph);

}  // namespace inlay::detail
