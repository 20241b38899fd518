// The parts of Graph that send tiles between ranks.

#include <starpu_mpi.h>

#include "runtime/engine.hpp"
#include "runtime/graph.hpp"
#include "runtime/pending.hpp"
#include "runtime/recorder.hpp"
#include "runtime/starpu_session.hpp"

namespace inlay {
namespace {

class Arrival : public Pending {
public:
    Arrival(Operand received, std::shared_ptr<Ledger> ledger, int peer)
        : Pending(std::move(received), std::move(ledger)), peer_(peer) {}
    ~Arrival() override {
        Engine::current().recorder().note_message(peer_, operand().buffer->bytes());
    }

private:
    int peer_;
};

MPI_Comm message_communicator(const Engine& engine) {
    return MPI_Comm_f2c(engine.session().message_ranks().mpi_handle());
}

}  // namespace

// A synchronous send: StarPU-MPI would buffer early messages at the receiver without bound.
void Graph::send(Operand operand, int peer) {
    admit(operand);
    starpu_data_handle_t handle = operand.buffer->handle();
    starpu_mpi_issend_detached_prio(handle, peer, engine_.next_tag(peer), next_priority().level,
                                    message_communicator(engine_), Pending::finish,
                                    new Pending(std::move(operand), ledger_));
}

void Graph::receive(Operand operand, int peer) {
    admit(operand);
    operand.buffer->note_access(Mode::write, operand.window);
    starpu_data_handle_t handle = operand.buffer->handle();
    Pending* const arrival = new Arrival(std::move(operand), ledger_, peer);
    starpu_mpi_irecv_detached_prio(handle, peer, engine_.next_tag(peer), next_priority().level,
                                   message_communicator(engine_), Pending::finish, arrival);
}

}  // namespace inlay
