#pragma once

#include <starpu.h>

#include <future>

#include "runtime/pending.hpp"

namespace inlay {

/// An access to a buffer that is no task, in turn with the tasks on it.
class Visit : public Pending {
public:
    /// It is given StarPU's description of the buffer on the node.
    using Body = std::function<void(const void*)>;

    /// Runs `body` once the buffer is on the memory node, and `after` once it is free again.
    static std::future<void> start(const std::shared_ptr<Buffer>& buffer, Mode mode,
                                   std::shared_ptr<Ledger> ledger, int node, Body body = {},
                                   std::function<void()> after = {}) {
        auto* visit = new Visit({buffer, {}, mode}, std::move(ledger), node, std::move(body));
        visit->after_ = std::move(after);
        auto done = visit->done_.get_future();
        starpu_data_acquire_on_node_cb(buffer->handle(), node,
                                       mode == Mode::read    ? STARPU_R
                                       : mode == Mode::write ? STARPU_W
                                                             : STARPU_RW,
                                       run, visit);
        return done;
    }

private:
    Visit(Operand operand, std::shared_ptr<Ledger> ledger, int node, Body body)
        : Pending(std::move(operand), std::move(ledger)), node_(node), body_(std::move(body)) {}

    static void run(void* self) {
        const std::unique_ptr<Visit> visit(static_cast<Visit*>(self));
        starpu_data_handle_t handle = visit->operand().buffer->handle();
        try {
            if (visit->body_) visit->body_(starpu_data_get_interface_on_node(handle, visit->node_));
        } catch (const std::exception& error) {
            visit->ledger().record_failure({Fault::task, error.what()});
        } catch (...) {
            visit->ledger().record_failure({Fault::task, "a callback threw"});
        }
        starpu_data_release_on_node(handle, visit->node_);
        if (visit->after_) visit->after_();
        std::exchange(visit->done_, {}).set_value();
    }

    int node_;
    Body body_;
    std::function<void()> after_;
    std::promise<void> done_;
};

}  // namespace inlay
