#pragma once
// StarPU orders tasks by their handles, not by addresses. Here the calls under way share handles
// for the same matrix, and are ordered where their matrices overlap in any other way.

#include <memory>
#include <mutex>
#include <vector>

#include "interfaces/operand.hpp"
#include "runtime/graph.hpp"

namespace inlay::detail {

/// A caller's matrix, for as long as calls use it.
class Resident {
public:
    /// Memory that tasks reach by its address. Nothing shares it.
    explicit Resident(Footprint footprint) : footprint_(footprint) {}
    /// With `mirrored`, the tiles are copies, loaded when first needed.
    Resident(const Engine& engine, const Argument& argument, const Tiling& tiling, bool mirrored);

    [[nodiscard]] const std::shared_ptr<const TileStore>& store() const { return store_; }
    /// Whether the store is that view's transpose.
    [[nodiscard]] bool flipped_in(const View& view) const { return view.layout != view_.layout; }
    [[nodiscard]] bool serves(const Argument& argument, const Tiling& tiling) const;

    /// The graph for the loads that the call now being submitted causes.
    void load_through(Graph& graph) { loader_ = &graph; }
    /// Returns when the caller's memory has all that the tasks submitted so far write.
    void write_back(Engine& engine);

private:
    friend class Registry;
    template <class Visit>
    void for_each_mirrored_tile(int rank, Visit visit);

    Footprint footprint_;
    View view_;
    Home home_;
    Shape tile_;
    bool mirrored_ = false;
    std::shared_ptr<const TileStore> store_;
    Graph* loader_ = nullptr;
    std::mutex writing_back_;

    std::vector<std::weak_ptr<Ledger>> users_;
    const Ledger* last_writer_ = nullptr;  // null once that call has been waited for
};

/// For transfers: they overtake the arithmetic, and have a window of their own.
void prepare_for_transfers(Graph& graph);

/// Its user holds the session's lock. A call is known by its ledger.
class Registry {
public:
    /// What a call must do before it submits anything.
    struct Handover {
        std::shared_ptr<Resident> resident;
        std::vector<std::shared_ptr<Ledger>> users;
    };

    [[nodiscard]] std::shared_ptr<Resident> find(const Argument& argument,
                                                 const Tiling& tiling) const;
    /// The resident of a matrix that a call has just been given.
    [[nodiscard]] std::shared_ptr<Resident> latest_of(const Argument& argument) const;
    /// Records the use, and adds a handover for each other resident that conflicts with it.
    void claim(const std::shared_ptr<Resident>& resident, Mode mode,
               const std::shared_ptr<Ledger>& call, std::vector<Handover>& handovers);
    [[nodiscard]] static bool last_written_by(const Resident& resident, const Ledger& call) {
        return resident.last_writer_ == &call;
    }
    /// The call's outputs are in the caller's memory.
    static void release(Resident& resident, const Ledger& call);

private:
    std::vector<std::weak_ptr<Resident>> residents_;
};

}  // namespace inlay::detail
