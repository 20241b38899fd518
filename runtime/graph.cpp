#include "runtime/graph.hpp"

#include <starpu.h>

#include "runtime/clock.hpp"
#include "runtime/dispatch.hpp"
#include "runtime/engine.hpp"
#include "runtime/pending.hpp"

namespace inlay {
namespace {

constexpr Index most_operations = 8192;  // about 20 MB of bookkeeping

class Visit : public Pending {
public:
    using Body = std::function<void(const RawBlock&)>;

    /// Runs `body` once the operand is on the memory node.
    static std::future<void> start(Operand operand, std::shared_ptr<Ledger> ledger, int node,
                                   Body body) {
        const Mode mode = operand.buffer->note_access(operand.mode, operand.window);
        starpu_data_handle_t handle = operand.buffer->handle();
        auto* visit = new Visit(std::move(operand), std::move(ledger), node, std::move(body));
        auto done = visit->done_.get_future();
        starpu_data_acquire_on_node_cb(handle, node,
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
            if (!simulated)
                visit->body_(locate(visit->operand(),
                                    starpu_data_get_interface_on_node(handle, visit->node_)));
        } catch (const std::exception& error) {
            visit->ledger().record_failure({Fault::task, error.what()});
        }
        starpu_data_release_on_node(handle, visit->node_);
        std::exchange(visit->done_, {}).set_value();
    }

    int node_;
    Body body_;
    std::promise<void> done_;
};

}  // namespace

Graph::Graph(Engine& engine, Span span)
    : engine_(engine),
      ranks_(span == Span::all_ranks ? engine.ranks() : Communicator{}),
      rank_(engine.ranks().rank()),
      awake_(engine.keep_awake()) {}

Graph::~Graph() {
    if (std::uncaught_exceptions() > 0 && ledger_->counts().operations > 0) {
        ranks_.end_job_unless_alone("an exception left its graph half submitted");
    }
    drain();
}

bool Graph::has_cores() const {
    return engine_.cpu_count() > 0;
}

bool Graph::has_gpus() const {
    return engine_.gpu_count() > 0;
}

std::size_t Graph::gpu_memory() const {
    return engine_.gpu_count() * engine_.least_gpu_memory();
}

std::size_t Graph::largest_message() const {
    return engine_.options().largest_message;
}

// Ranks submit in one order and wait only for what came earlier in it, so windows cannot deadlock.
void Graph::throttle() {
    if (ledger_->counts().operations < most_operations) return;
    ledger_->wait_until([](const auto& live) { return live.operations < most_operations * 3 / 4; });
}

std::shared_ptr<Buffer> Graph::temporary_buffer(Shape shape, std::size_t entry_bytes, int gpu) {
    const auto bytes = Index(Buffer::bytes_for(shape, entry_bytes));
    ledger_->wait_until([&](const auto& live) {
        return live.temporary_bytes + bytes <= window_ || live.operations == 0;
    });
    ledger_->add({.temporary_bytes = bytes});
    return std::make_shared<Buffer>(
        shape, entry_bytes, Buffer::Life::temporary, gpu,
        [ledger = ledger_, bytes] { ledger->add({.temporary_bytes = -bytes}); });
}

Priority Graph::next_priority() {
    constexpr unsigned levels = 1 << 30;
    static std::atomic<unsigned> submitted = 0;
    return priority_.value_or(Priority{-int(submitted++ % levels)});
}

void Graph::admit(const Operand& operand) {
    operand.buffer->prepare_for(operand.mode, operand.window);
    throttle();
}

void Graph::submit(const char* name, detail::Body body, bool has_gpu_body, Cost cost,
                   std::vector<Operand> operands) {
    for (const Operand& operand : operands)
        operand.buffer->prepare_for(operand.mode, operand.window);
    throttle();
    dispatch({name, std::move(body), has_gpu_body && required_gpu_ != only_cores,
              std::move(operands), cost, next_priority(),
              has_gpu_body ? std::max(required_gpu_, no_gpu) : no_gpu, ledger_});
}

std::future<void> Graph::visit_on_host(Operand operand,
                                       std::function<void(const RawBlock&)> visit) {
    admit(operand);
    return Visit::start(std::move(operand), ledger_, STARPU_MAIN_RAM, std::move(visit));
}

void Graph::write_back(const std::shared_ptr<Buffer>& buffer) {
    if (!buffer || buffer->home_node() < 0) return;
    Visit::start({buffer, {}, Mode::read}, ledger_, buffer->home_node(), [](const RawBlock&) {});
}

void Graph::drain() {
    ledger_->drain();
}

void Graph::wait() {
    drain();
    ranks_.agree([&] { ledger_->throw_if_failed(); });
}

}  // namespace inlay
