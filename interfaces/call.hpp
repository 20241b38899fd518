#pragma once

#include <functional>
#include <vector>

#include "interfaces/session.hpp"

namespace inlay::detail {

template <class T>
Argument input(const char* name, const ConstMatrix<T>& matrix) {
    return {name, matrix.untyped(), Mode::read};
}
template <class T>
Argument output(const char* name, const Matrix<T>& matrix) {
    return {name, matrix.untyped(), Mode::readwrite};
}

/// One call of a routine. It is checked and its operands are tiled on the caller's thread; then
/// it is submitted in its turn; then the caller finishes it.
class Call : public std::enable_shared_from_this<Call> {
public:
    using Arguments = std::vector<Argument>;

    /// `check` throws for arguments that do not go together. All ranks of a collective call then
    /// throw the same error, with the routine's name.
    Call(const Runtime& runtime, const char* routine, Arguments arguments,
         const std::function<void(const Arguments&)>& check);

    [[nodiscard]] const Arguments& arguments() const { return arguments_; }
    [[nodiscard]] Session& session() const { return *session_; }
    [[nodiscard]] const Communicator& ranks() const { return graph_.ranks(); }

    /// Throws unless each GPU with an operand has room for this much more. Before `tiled`.
    void reserve(std::size_t bytes);

    template <class T>
    TiledMatrix<T> tiled(const Argument& argument, const Tiling& tiling) {
        const Resident& resident = admit(argument, tiling);
        TiledMatrix<T> matrix(resident.store());
        if (resident.flipped_in(argument.view)) matrix = matrix.transposed();
        return argument.view.conjugated ? matrix.conjugate() : matrix;
    }
    /// For memory that the tasks read and write by its address.
    void claim(Footprint footprint);

    /// Queues `submit`, which will add the call's tasks to the graph.
    void start(std::function<void(Graph&)> submit);
    /// Waits, and brings the outputs home.
    void finish();

    void note_math(Math math) const;

private:
    void check_arguments(const std::function<void(const Arguments&)>& check);
    void take_turn();
    Resident& admit(const Argument& argument, const Tiling& tiling);
    void use(std::shared_ptr<Resident> resident, Mode mode);
    void submit_now(const std::function<void(Graph&)>& submit);
    void bring_home(Resident& resident);

    std::shared_ptr<Session> session_;
    const char* routine_;
    Arguments arguments_;
    Graph graph_;
    Graph loads_;
    double host_bytes_ = 0;
    std::function<void()> await_callers_stream_;
    std::unique_lock<std::mutex> order_;
    std::vector<std::shared_ptr<Resident>> residents_;
    std::vector<Registry::Handover> handovers_;
    std::vector<Footprint> to_pin_;
    Index ticket_ = 0;
};

}  // namespace inlay::detail
