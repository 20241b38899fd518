#pragma once

#include <functional>
#include <map>
#include <vector>

#include "interfaces/call/agreement.hpp"
#include "interfaces/call/function_ref.hpp"
#include "interfaces/call/session.hpp"
#include "runtime/graph/inline_executor.hpp"

namespace inlay::detail {

/// What decides whether a call is short.
struct Effort {
    std::optional<double> flops{};  ///< Without, it makes a few passes over its operands.
    /// Its time is then in a chain of short steps, so that operands on the host are worth copying.
    bool finds_pivots = false;
    std::vector<AddressRange> lists{};  ///< Its operands other than matrices.
};

/// One call of a routine. On the caller's thread it is checked, the ranks agree on it, and its
/// operands are tiled. Then it is submitted in its turn, and at last the caller finishes it.
/// A short one may instead run inline, within `start`.
class Call : public std::enable_shared_from_this<Call> {
    struct Key {
        explicit Key() = default;
    };

public:
    using Arguments = std::vector<Argument>;
    using Planner = FunctionRef<Plan(const Target&)>;

    Call(Key /*for make*/, const Runtime& runtime, const char* routine, Arguments arguments);

    /// The only way to make one. `prepare(call)` declares the parameters, throws for arguments that
    /// do not go together, tiles the operands, and returns the future of the started call.
    template <class Prepare>
    static auto make(const Runtime& runtime, const char* routine, Arguments matrices,
                     const Prepare& prepare) {
        const auto call = std::make_shared<Call>(Key{}, runtime, routine, std::move(matrices));
        decltype(prepare(*call)) future;
        call->prepare([&] { future = prepare(*call); });
        return future;
    }

    [[nodiscard]] const Arguments& arguments() const { return arguments_; }
    [[nodiscard]] Session& session() const { return *session_; }
    [[nodiscard]] const Communicator& ranks() const { return ranks_; }
    [[nodiscard]] int rounding() const { return setup_.rounding; }
    /// Of this rank's parts of the operands.
    [[nodiscard]] double local_bytes() const { return local_bytes_; }

    // While it is checked. A check may fail on one rank alone.

    /// A value that all ranks must have alike.
    template <class T>
    void declare(const char* name, const T& value) {
        require_checking();
        require_enumerator(value);
        if (ranks().size() > 1) agreement_.add(name, text_of(value));
    }
    /// Returns when this memory has all that earlier calls write, so that the checks can read it.
    void await_writes(AddressRange addresses);
    /// It does not read what this argument holds, so an earlier call's failure there is harmless.
    void leaves_unread(std::size_t argument, bool sets_all) {
        accesses_[argument].reads = false;
        accesses_[argument].overwrites = sets_all;
    }
    /// Finds the plan, and provides for it. With an `effort`, the call may come to run inline.
    Plan plan(const std::optional<Effort>& effort, const Planner& planner);
    /// Where it runs, if its plan has made it an inline call: on a GPU, or `no_gpu`.
    [[nodiscard]] std::optional<int> inline_place() const {
        return executor_ ? std::optional(executor_->gpu()) : std::nullopt;
    }
    /// The call is refused if there is no room for the plan's workspace and copies.
    void provide_for(const Plan& plan);
    /// Of a product, beside the runtime's.
    void use_math(Math math);
    /// Ends the checks, on all ranks together. The functions below do that if nobody has.
    void agree();

    template <class T>
    TiledMatrix<T> tiled(const Argument& argument, const Tiling& tiling) {
        const auto [store, flipped] =
            executor_ ? std::pair(tile_inline(argument, tiling), false) : admit(argument, tiling);
        TiledMatrix<T> matrix(store);
        if (flipped) matrix = matrix.transposed();
        return argument.view.conjugated ? matrix.conjugate() : matrix;
    }
    /// For memory that the call reaches by its address, in its turn or in its tasks.
    void uses_by_address(AddressRange addresses, Mode mode = Mode::readwrite);

    /// Queues `submit`, which will add the call's tasks to the graph. Null if it has run inline.
    [[nodiscard]] std::shared_ptr<Call> start(std::function<void(Graph&)> submit);
    /// Has the waiting thread do this once all ranks' tasks have succeeded. It may be collective.
    void at_end(std::function<void()> step) { last_step_ = std::move(step); }
    /// Waits, and brings the outputs home.
    void finish();
    /// The same for a call whose result nobody wants.
    void abandon();

private:
    struct Use {
        Registry::Entry registration;
        Mode mode;
    };

    struct CopyOnGpu {
        RawBlock callers;
        std::shared_ptr<Buffer> copy;
        Mode mode;
    };

    void prepare(FunctionRef<void()> steps);
    void require_checking() const;
    void check_matrices();
    void declare_setting();
    [[nodiscard]] Target target() const;
    /// What it may fill on a GPU. It is read once, so that all of the call's choices agree.
    [[nodiscard]] std::size_t room_on(int gpu) const;
    void plan_memory();
    [[nodiscard]] bool emulates() const;
    [[nodiscard]] bool may_use_gpus() const {
        return rounding() == FE_TONEAREST && setup_.placement.gpus;
    }
    void require_outputs_apart() const;
    void reserve_memory();
    void reserve_with_parts_as_they_are();
    void settle(const std::optional<Error>& refusal);
    void take_turn();
    /// Whether pageable tiles come and go through its cache.
    [[nodiscard]] bool stages_beyond_gpus() const;
    [[nodiscard]] std::function<std::optional<Error>()> how_to_await() const;
    /// The tiles, and whether they are those of the argument's transpose.
    std::pair<std::shared_ptr<const TileStore>, bool> admit(const Argument& argument,
                                                            const Tiling& wanted);
    [[nodiscard]] Turn turn_for(std::function<void(Graph&)> submit);
    void submit_in_turn(const std::function<void(Graph&)>& submit);
    /// Records what `step` throws as the call's failure. Messages still flow after that.
    void attempt(const std::function<void()>& step);
    void bring_home(const Registry::Entry& registration);

    /// The GPU on which it would be short, or `no_gpu` for the caller's core.
    [[nodiscard]] std::optional<int> inline_device(const Effort& effort) const;
    std::optional<Plan> plan_inline(const Effort& effort, const Planner& planner);
    std::shared_ptr<const TileStore> tile_inline(const Argument& argument, const Tiling& tiling);
    void run_inline(std::function<void(Graph&)> submit);

    std::shared_ptr<Session> session_;
    bool is_blocking_;
    const char* routine_;
    Arguments arguments_;
    Communicator ranks_;
    GraphSetup setup_;
    std::optional<InlineExecutor> executor_;
    std::vector<CopyOnGpu> copies_on_gpu_;  // of an inline call's operands on the host
    std::optional<Graph> graph_;            // from the agreement until it has been waited for
    std::optional<Graph> loads_;
    Agreement agreement_{routine_};
    bool agreed_ = false;
    Math math_ = session_->math;
    bool memory_is_planned_ = false;
    double local_bytes_ = 0;
    double host_bytes_ = 0;
    double workspace_ = 0;
    double copies_ = 0;
    bool copies_parts_ = false;
    mutable std::map<int, std::size_t> room_on_gpus_;
    std::function<void()> await_callers_stream_;
    std::unique_lock<std::mutex> order_;
    std::vector<Use> uses_;
    AddressIndex<Registry::Entry> only_read_;
    std::vector<Outcomes::Access> accesses_;  // the arguments', and then those by address
    Outcomes::Entry outcome_ = std::make_shared<Outcome>(Outcome{routine_});
    std::vector<Registry::Handover> handovers_;
    std::function<void()> last_step_;
    Index ticket_ = 0;
};

}  // namespace inlay::detail
