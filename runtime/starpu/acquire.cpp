#include "runtime/starpu/acquire.hpp"

#include <starpu.h>

#include "runtime/base/error.hpp"
#include "runtime/starpu/memory_nodes.hpp"
#include "runtime/starpu/pending.hpp"

namespace inlay {
namespace {

struct PendingAcquire : Pending {
    using Pending::Pending;

    int node = 0;
    std::function<void(const RawBlock&)> body;
    std::function<void()> after_release;
};

void run_acquired(void* argument) {
    const std::unique_ptr<PendingAcquire> access(static_cast<PendingAcquire*>(argument));
    starpu_data_handle_t handle = access->operand().buffer->handle();
    try {
        if (access->body)
            access->body(
                locate(access->operand(), starpu_data_get_interface_on_node(handle, access->node)));
    } catch (...) {
        access->sequence().record_failure({Fault::task, current_error().what()});
    }
    starpu_data_release_on_node(handle, access->node);
    if (access->after_release) access->after_release();
}

}  // namespace

void submit(Acquire access, std::shared_ptr<Sequence> sequence) {
    const Mode mode = access.operand.mode;
    starpu_data_handle_t handle = access.operand.buffer->handle();
    auto* const pending = new PendingAcquire(std::move(access.operand), std::move(sequence));
    pending->node = access.gpu == Acquire::nowhere
                        ? STARPU_ACQUIRE_NO_NODE
                        : int(MemoryNodes::current().node_of(access.gpu));
    pending->body = std::move(access.body);
    pending->after_release = std::move(access.after_release);
    starpu_data_acquire_on_node_cb(handle, pending->node,
                                   mode == Mode::read    ? STARPU_R
                                   : mode == Mode::write ? STARPU_W
                                                         : STARPU_RW,
                                   run_acquired, pending);
}

}  // namespace inlay
