#pragma once

#include <functional>
#include <vector>

#include "interfaces/agreement.hpp"
#include "interfaces/session.hpp"

namespace inlay::detail {

template <class T>
Argument input(const char* name, const ConstMatrix<T>& matrix) {
    return {name, matrix.untyped(), Mode::read, type_name<T>};
}
template <class T>
Argument output(const char* name, const Matrix<T>& matrix) {
    return {name, matrix.untyped(), Mode::readwrite, type_name<T>};
}

/// A routine's argument that all ranks of a collective call must give alike.
template <class T>
struct Agreed {
    Agreed(const char* its_name, T its_value) : name(its_name), value(std::move(its_value)) {}
    const char* name;
    T value;
};
/// One that is each rank's own, such as an address or a function.
template <class T>
struct PerRank {
    explicit PerRank(T its_value) : value(std::move(its_value)) {}
    T value;
};

/// One call of a routine. On the caller's thread it is checked, the ranks agree on it, and its
/// operands are tiled. Then it is submitted in its turn, and at last the caller finishes it.
class Call : public std::enable_shared_from_this<Call> {
    struct Key {
        explicit Key() = default;
    };

public:
    using Arguments = std::vector<Argument>;

    Call(Key /*for make*/, const Runtime& runtime, const char* routine, Arguments arguments);

    /// The only way to make one. `prepare` throws for arguments that do not go together, and then
    /// tiles the operands and starts the call. It is a plain function, so every value that it uses
    /// comes through here, and is either agreed or said to be the rank's own.
    template <class Result, class... Values, class... Given>
    static Future<Result> make(const Runtime& runtime, const char* routine, Arguments matrices,
                               Future<Result> (*prepare)(Call&, Values...), const Given&... given) {
        const auto call = std::make_shared<Call>(Key{}, runtime, routine, std::move(matrices));
        Future<Result> future;
        call->prepare([&] {
            (call->declare(given), ...);
            future = prepare(*call, given.value...);
        });
        return future;
    }

    [[nodiscard]] const Arguments& arguments() const { return arguments_; }
    [[nodiscard]] Session& session() const { return *session_; }
    [[nodiscard]] const Communicator& ranks() const { return graph_.ranks(); }
    [[nodiscard]] int rounding() const { return graph_.ledger()->rounding; }

    // While it is checked. A check may fail on one rank alone.

    /// For a value that the checks have worked out.
    template <class T>
    void declare(const Agreed<T>& term) {
        if (ranks().size() > 1) agreement_.add(term.name, text_of(term.value));
    }
    /// Room that it needs where its operands are, or else it is refused.
    void needs_workspace(double bytes) { workspace_ += bytes; }
    /// Likewise for a copy of a matrix. With GPUs, that goes wherever there is room.
    void needs_copy(double bytes) { copies_ += bytes; }
    /// Ends the checks, on all ranks together. The functions below do that if nobody has.
    void agree();

    template <class T>
    TiledMatrix<T> tiled(const Argument& argument, const Tiling& tiling) {
        const Registration& registration = admit(argument, tiling);
        TiledMatrix<T> matrix(registration.store());
        if (registration.flipped_in(argument.view)) matrix = matrix.transposed();
        return argument.view.conjugated ? matrix.conjugate() : matrix;
    }
    /// For memory that the tasks read and write by its address.
    void uses_by_address(Footprint footprint);
    /// Says that its turn ends with the pivots in the caller's array.
    void writes_pivots() { writes_pivots_ = true; }

    /// Queues `submit`, which will add the call's tasks to the graph.
    [[nodiscard]] std::shared_ptr<Call> start(std::function<void(Graph&)> submit);
    /// Waits, and brings the outputs home.
    void finish();

    void note_math(Math math) const;

private:
    struct Use {
        Registry::Entry registration;
        Mode mode;
    };

    template <class T>
    void declare(const PerRank<T>& /*own*/) {}
    void prepare(const std::function<void()>& steps);
    void check_matrices();
    void declare_setting();
    void plan_memory();
    void reserve_memory();
    void mark_callers_stream();
    void settle(const std::optional<Error>& refusal);
    void take_turn();
    Registration& admit(const Argument& argument, const Tiling& wanted);
    void submit_in_turn(const std::function<void(Graph&)>& submit);
    /// Records what `step` throws as the call's failure. Messages still flow after that.
    void attempt(const std::function<void()>& step);
    void bring_home(const Registry::Entry& registration);

    std::shared_ptr<Session> session_;
    const char* routine_;
    Arguments arguments_;
    Graph graph_;
    Graph loads_;
    Agreement agreement_{routine_};
    bool agreed_ = false;
    bool writes_pivots_ = false;
    double host_bytes_ = 0;
    double workspace_ = 0;
    double copies_ = 0;
    std::function<void()> await_callers_stream_;
    std::unique_lock<std::mutex> order_;
    std::vector<Use> uses_;
    std::vector<Registry::Handover> handovers_;
    std::vector<Footprint> to_pin_;
    Index ticket_ = 0;
};

/// For a rank that cannot make the collective call that the others are making. It throws on all.
[[noreturn]] void refuse_on_all_ranks(const Runtime& runtime, const Error& cause);

}  // namespace inlay::detail
