#include "runtime/starpu/acquire.hpp"

#include <starpu.h>

#include <thread>

#include "runtime/base/error.hpp"
#include "runtime/starpu/memory_nodes.hpp"
#include "runtime/starpu/scheduler.hpp"

namespace inlay {
namespace {

struct PendingAcquire : Pending {
    using Pending::Pending;
    ~PendingAcquire() override {
        starpu_data_release_on_node(operand().buffer->handle(), node);
        if (after_release) after_release();
    }

    int node = 0;
    std::function<void(const RawBlock&, Hold)> body;
    std::function<void()> after_release;
};

void run_acquired(void* argument) {
    const std::shared_ptr<PendingAcquire> access(static_cast<PendingAcquire*>(argument));
    const Operand& operand = access->operand();
    Scheduler::current().queued().await(operand.buffer.get(), operand.mode);
    if (!access->body) return;
    const void* const copy =
        starpu_data_get_interface_on_node(operand.buffer->handle(), access->node);
    try {
        access->body(locate(operand, copy), access);
    } catch (...) {
        access->sequence().record_failure({Fault::task, current_error().what()});
    }
}

void acquire(PendingAcquire* access, int gpu) {
    const Mode mode = access->operand().mode;
    access->node =
        gpu == Acquire::nowhere ? STARPU_ACQUIRE_NO_NODE : int(MemoryNodes::current().node_of(gpu));
    starpu_data_acquire_on_node_cb(access->operand().buffer->handle(), access->node,
                                   mode == Mode::read    ? STARPU_R
                                   : mode == Mode::write ? STARPU_W
                                                         : STARPU_RW,
                                   run_acquired, access);
}

}  // namespace

void submit(Acquire access, std::shared_ptr<Sequence> sequence) {
    auto* const pending = new PendingAcquire(std::move(access.operand), std::move(sequence));
    if (access.body) {
        pending->body = [body = std::move(access.body)](const RawBlock& block, const Hold&) {
            body(block);
        };
    }
    pending->after_release = std::move(access.after_release);
    acquire(pending, access.gpu);
}

void await_all_tasks() {
    starpu_task_wait_for_all();
    while (!Scheduler::current().queued().empty()) std::this_thread::yield();
}

void hold(Operand operand, int gpu, std::shared_ptr<Sequence> sequence,
          std::function<void(const RawBlock&, Hold)> body) {
    auto* const pending = new PendingAcquire(std::move(operand), std::move(sequence));
    pending->body = std::move(body);
    acquire(pending, gpu);
}

}  // namespace inlay
