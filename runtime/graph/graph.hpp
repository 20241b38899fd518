#pragma once

#include <memory>
#include <optional>
#include <utility>

#include "runtime/data/tiled_matrix.hpp"
#include "runtime/graph/graph_setup.hpp"
#include "runtime/machine/network.hpp"

namespace inlay {

class Engine;

/// Who else works on a task.
struct Sharing {
    std::shared_ptr<Team> team{};  ///< Other ranks.
    bool divisible = false;        ///< Other cores can, because its CPU body uses `Crew::divide`.
};

/// The tasks and messages of one call. Dependencies follow from the order of submission, across
/// graphs too, but waiting and failure are each graph's own. One thread uses it at a time.
class Graph {
public:
    explicit Graph(Engine& engine, GraphSetup setup = {});
    Graph(const Graph&) = delete;
    Graph& operator=(const Graph&) = delete;
    ~Graph();

    [[nodiscard]] Engine& engine() const { return engine_; }
    [[nodiscard]] int rank() const { return rank_; }
    /// The ranks that wait together.
    [[nodiscard]] const Communicator& ranks() const { return ranks_; }
    [[nodiscard]] bool has_cores() const;
    [[nodiscard]] bool has_gpus() const;
    [[nodiscard]] int core_count() const;
    [[nodiscard]] int gpu_count() const;
    /// The most ranks that share one of this rank's GPUs.
    [[nodiscard]] int ranks_on_gpu() const;
    /// Of all this rank's GPUs together.
    [[nodiscard]] std::size_t gpu_memory() const;
    [[nodiscard]] const Network& network() const;
    /// For these ranks, of which this is one. Each of them finds the same.
    [[nodiscard]] Network::Broadcast plan_broadcast(double bytes, std::span<const int> ranks) const;
    [[nodiscard]] PanelMethod panel_method() const { return setup_.panel_method.value(); }
    [[nodiscard]] std::optional<Priority> priority() const { return setup_.priority; }
    [[nodiscard]] Placement placement() const { return setup_.placement; }
    [[nodiscard]] std::size_t workspace_limit() const { return setup_.workspace_limit; }
    [[nodiscard]] double largest_copy() const { return setup_.largest_copy; }
    [[nodiscard]] const DeviceCache* device_cache() const { return setup_.cache.get(); }
    [[nodiscard]] const std::shared_ptr<Emulation>& emulation() const { return setup_.emulation; }
    /// False if its tasks only take time. A `HostValue` then keeps its first value.
    [[nodiscard]] bool has_entries() const;
    /// Whether a task has been submitted that writes to a matrix's tile.
    [[nodiscard]] bool has_written() const { return has_written_; }

    // Each of these applies to all that is submitted while its result lives.

    auto with_priority(std::optional<Priority> priority) {
        return Scoped(setup_.priority, priority);
    }
    auto with_placement(Placement placement) { return Scoped(setup_.placement, placement); }
    auto with_workspace(std::size_t bytes) { return Scoped(setup_.workspace_limit, bytes); }
    /// If `wanted`, no message comes in until this rank's latest one has ended, which thus has the
    /// link to itself.
    Scoped<std::shared_ptr<Buffer>> behind_last_message(bool wanted);
    auto with_users_code(bool users) { return Scoped(setup_.users_code, users); }

    /// For work that all ranks must divide alike: the least of those that have a cache.
    struct CacheRoom {
        Index bytes;  ///< On each GPU.
        Index gpus;
    };
    /// Several ranks have it only with `ranks_compare_caches`.
    [[nodiscard]] const std::optional<CacheRoom>& cache_room() const { return cache_room_; }
    /// Hints for the cache, if there is one, about a buffer that has been written: that it will
    /// soon be used on its GPU, or that it will not be used there for long.
    void prefetch(const std::shared_ptr<Buffer>& buffer, Mode use);
    void evict(const std::shared_ptr<Buffer>& buffer);

    /// A tile on `rank` that lives until its last use.
    template <class T>
    Tile<T> temporary(int rank, Shape shape, Layout layout, int preferred_gpu = no_gpu) {
        Tile<T> tile{
            nullptr, rank, {{0, shape.rows}, {0, shape.cols}, layout == Layout::row_major}, true};
        if (rank == rank_ && !tile.empty()) {
            tile.buffer = temporary_buffer(stored_shape(shape, layout), sizeof(T), preferred_gpu);
        }
        return tile;
    }

    /// A matrix of such tiles, for the algorithms that take matrices.
    template <class T>
    TiledMatrix<T> temporary_matrix(Distribution distribution, Layout layout) {
        return TiledMatrix<T>(
            std::make_shared<TileStore>(engine_, std::move(distribution), layout, sizeof(T),
                                        nullptr, [this](Shape stored, int /*gpu*/) {
                                            return temporary_buffer(stored, sizeof(T), no_gpu);
                                        }));
    }

    /// A matrix that does not count as workspace, and whose tiles are dealt to the GPUs.
    template <class T>
    TiledMatrix<T> matrix(Distribution distribution, Layout layout) {
        if (setup_.executor != nullptr) return temporary_matrix<T>(std::move(distribution), layout);
        return {engine_, std::move(distribution), layout};
    }
    /// One with A's tiles.
    template <class T, class Like>
    TiledMatrix<T> matrix_like(const TiledMatrix<Like>& a) {
        return a.same_part_of(matrix<T>(a.store()->distribution(), a.store()->layout()));
    }

    /// For one collective task on these ranks. It is null on the others.
    std::shared_ptr<Team> team(const std::vector<int>& members, Team::Traffic traffic);

    /// The task runs on the rank that has its outputs, which must have all its operands. Does
    /// nothing on the others, or if an operand is empty. A codelet that has a `team` is collective:
    /// each of its ranks submits one, with no empty operand.
    template <class Codelet, class... Accesses>
    requires std::is_class_v<Codelet>
    void submit(Codelet codelet, const Accesses&... operands) {
        static_assert(sizeof...(operands) <= Task::most_operands);
        if ((operands.tile.empty() || ...)) return;
        if (((operands.tile.rank != rank_) || ...)) {
            if (((Accesses::mode != Mode::read && operands.tile.rank == rank_) || ...))
                throw std::logic_error(std::string("a rank lacks an operand of its ") +
                                       codelet.name + " task");
            return;
        }
        constexpr bool has_gpu_body = detail::has_cuda_body<Codelet>;
        const Cost cost = codelet.cost(operands.tile.shape()...);
        const char* const name = codelet.name;
        Sharing sharing;
        if constexpr (requires { Codelet::divisible; }) sharing.divisible = true;
        if constexpr (requires { codelet.team; }) sharing.team = codelet.team;
        submit(name, detail::body_of < gpu::built_in && has_gpu_body,
               typename Accesses::Entry... >
                   (std::move(codelet), std::index_sequence_for<Accesses...>{}),
               has_gpu_body, cost,
               {{operands.tile.buffer, operands.tile.window, Accesses::mode}...},
               std::move(sharing));
    }
    /// The same with the types erased, for operands that are on this rank.
    void submit(const char* name, detail::Body body, bool has_gpu_body, Cost cost,
                std::vector<Operand> operands, Sharing sharing = {});

    /// Copies a whole temporary into a like one on another rank. Both ranks call it. The message
    /// does not start until `after`, on the receiver, has arrived.
    template <class T>
    void transmit(const Tile<T>& from, const Tile<T>& to, const Tile<T>& after = {}) {
        if (from.empty()) return;
        if (from.rank == rank_) send({from.buffer, from.window, Mode::read}, to.rank);
        if (to.rank == rank_)
            receive({to.buffer, to.window, Mode::write}, from.rank, after.buffer.get());
    }

    /// Calls `visit` with the tile's entries in host memory, in turn with the tasks on it. It runs
    /// on a runtime thread, so it must be short and must not wait.
    template <class T, Mode M, class Visit>
    void on_host(const Access<T, M>& operand, Visit visit) {
        if (operand.tile.rank != rank_ || operand.tile.empty()) return;
        acquire_on_host({operand.tile.buffer, operand.tile.window, M},
                        [visit = std::move(visit)](const RawBlock& block) {
                            visit(block.as<typename Access<T, M>::Entry>());
                        });
    }

    /// Brings a buffer's latest entries back to the caller's memory that it wraps.
    void write_back(const std::shared_ptr<Buffer>& buffer);
    /// Makes this graph end only after all that has been submitted on the buffer, by any graph.
    void follow(const std::shared_ptr<Buffer>& buffer);

    /// Names what has been submitted since the last stage, for `after_stage`.
    void end_stage(const char* name);
    /// Returns when an `on_host` has made this true, or the graph has ended. It is for HostValue.
    void await(const std::function<bool()>& has_come);
    /// Waits for all that was submitted. Throws on every rank if something failed on any.
    void wait();
    /// Waits on this rank alone, and reports nothing.
    void drain();

    /// Other threads may follow the progress through this.
    [[nodiscard]] const std::shared_ptr<Sequence>& sequence() const { return sequence_; }

private:
    std::shared_ptr<Buffer> temporary_buffer(Shape shape, std::size_t entry_bytes, int gpu);

    void compare_caches();
    void send(Operand operand, int partner);
    void receive(Operand operand, int partner, Buffer* after);
    void acquire_on_host(Operand operand, std::function<void(const RawBlock&)> visit);
    void admit(std::span<const Operand> operands, bool on_gpu = false);
    void throttle();
    void wait_for_all();
    Priority next_priority();

    Engine& engine_;
    GraphSetup setup_;
    Executor& executor_;
    Communicator ranks_;
    int rank_;
    std::shared_ptr<void> awake_;
    std::shared_ptr<Sequence> sequence_ = std::make_shared<Sequence>();
    std::optional<CacheRoom> cache_room_;
    std::weak_ptr<Buffer> last_message_;
    Index admitted_ = 0;
    bool has_written_ = false;
};

}  // namespace inlay
