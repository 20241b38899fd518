#include "runtime/starpu/messages.hpp"

#include <starpu_mpi.h>

#include "runtime/starpu/pending.hpp"

namespace inlay {
namespace {

class Arrival : public Pending {
public:
    Arrival(Operand received, std::shared_ptr<Sequence> sequence, int peer, Recorder& recorder)
        : Pending(std::move(received), std::move(sequence)), peer_(peer), recorder_(recorder) {}
    ~Arrival() override { recorder_.note_message(peer_, operand().buffer->bytes()); }

private:
    int peer_;
    Recorder& recorder_;
};

}  // namespace

// A synchronous send: StarPU-MPI would buffer early messages at the receiver without bound.
void Messages::send(Operand operand, int peer, int priority, std::shared_ptr<Sequence> sequence) {
    starpu_data_handle_t handle = operand.buffer->handle();
    starpu_mpi_issend_detached_prio(handle, peer, tags_.at(peer)++, priority,
                                    MPI_Comm_f2c(ranks_.mpi_handle()), Pending::finish,
                                    new Pending(std::move(operand), std::move(sequence)));
}

void Messages::receive(Operand operand, int peer, int priority,
                       std::shared_ptr<Sequence> sequence) {
    operand.buffer->note_access(Mode::write, operand.window);
    starpu_data_handle_t handle = operand.buffer->handle();
    Pending* const arrival = new Arrival(std::move(operand), std::move(sequence), peer, recorder_);
    starpu_mpi_irecv_detached_prio(handle, peer, tags_.at(peer)++, priority,
                                   MPI_Comm_f2c(ranks_.mpi_handle()), Pending::finish, arrival);
}

}  // namespace inlay
