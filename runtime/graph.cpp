#include "runtime/graph.hpp"

#include <starpu.h>

#include "runtime/clock.hpp"
#include "runtime/dispatch.hpp"
#include "runtime/engine.hpp"
#include "runtime/host_process.hpp"
#include "runtime/visit.hpp"

namespace inlay {
namespace {

constexpr Index most_operations = 8192;  // about 20 MB of bookkeeping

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

int Graph::gpu_count() const {
    return engine_.gpu_count();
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
    constexpr Index fewest_temporaries = 1024;
    const Index most_temporaries =
        std::max(fewest_temporaries, window_ / 4 / Index(Buffer::handle_bytes));
    ledger_->wait_until([&](const auto& live) {
        return (live.temporary_bytes + bytes <= window_ && live.temporaries < most_temporaries) ||
               live.operations == 0;
    });
    const auto make = [&] {
        auto buffer = std::make_shared<Buffer>(
            shape, entry_bytes, Buffer::Life::temporary, gpu, [ledger = ledger_, bytes] {
                ledger->add({.temporary_bytes = -bytes, .temporaries = -1});
            });
        ledger_->add({.temporary_bytes = bytes, .temporaries = 1});
        return buffer;
    };
    try {
        return make();
    } catch (const Error&) {
        drain();  // the earlier tasks' temporaries may leave the room
        return make();
    }
}

Priority Graph::next_priority() {
    constexpr unsigned levels = 1 << 30;
    static std::atomic<unsigned> submitted = 0;
    return priority_.value_or(Priority{-int(submitted++ % levels)});
}

void Graph::admit(const Operand& operand) {
    operand.buffer->prepare_for(operand.mode, operand.window);
    has_written_ = has_written_ || (operand.mode != Mode::read && operand.buffer->is_tile());
    throttle();
}

void Graph::submit(const char* name, detail::Body body, bool has_gpu_body, Cost cost,
                   std::vector<Operand> operands) {
    if (operands.empty()) throttle();
    for (const Operand& operand : operands) admit(operand);
    // A GPU has no rounding mode to set.
    has_gpu_body = has_gpu_body && required_gpu_ != only_cores && ledger_->rounding == FE_TONEAREST;
    int place = has_gpu_body ? required_gpu_ : no_gpu;
    if (has_gpu_body && lodging_) {
        lodging_->admit(operands, ledger_);
        if (place == no_gpu) place = only_gpus;  // a core would pull a tile back over the bus
    }
    dispatch({name, std::move(body), has_gpu_body, std::move(operands), cost, next_priority(),
              place, ledger_, users_code_});
}

std::future<void> Graph::visit_on_host(Operand operand,
                                       std::function<void(const RawBlock&)> visit) {
    admit(operand);
    const Mode mode = operand.buffer->note_access(operand.mode, operand.window);
    return Visit::start(operand.buffer, mode, ledger_, STARPU_MAIN_RAM,
                        [operand, visit = std::move(visit), rounding = ledger_->rounding,
                         users_code = users_code_](const void* interface) {
                            const host_process::TaskScope scope(rounding, users_code);
                            if (!simulated) visit(locate(operand, interface));
                        });
}

void Graph::write_back(const std::shared_ptr<Buffer>& buffer) {
    if (!buffer || buffer->home_node() < 0) return;
    engine_.recorder().follow(*ledger_, *buffer, Mode::read);
    Visit::start(buffer, Mode::read, ledger_, buffer->home_node());
}

// On no node, it only takes a writer's turn: nothing moves, and every copy stays valid.
void Graph::follow(const std::shared_ptr<Buffer>& buffer) {
    if (!buffer->written()) return;
    engine_.recorder().follow(*ledger_, *buffer, Mode::readwrite);
    Visit::start(buffer, Mode::readwrite, ledger_, STARPU_ACQUIRE_NO_NODE);
}

void Graph::bring(const std::shared_ptr<Buffer>& buffer, Mode use) {
    if (!lodging_ || !buffer) return;
    const Operand operand{buffer, {}, use};
    admit(operand);
    lodging_->admit({&operand, 1}, ledger_);
    Visit::start(buffer, Mode::read, ledger_, int(engine_.node_of(buffer->preferred_gpu())));
}

void Graph::dismiss(const std::shared_ptr<Buffer>& buffer) {
    if (lodging_ && buffer) lodging_->dismiss(buffer, ledger_);
}

void Graph::drain() {
    ledger_->drain();
    engine_.recorder().note_wait(*ledger_);
}

void Graph::wait() {
    drain();
    ranks_.agree([&] { ledger_->throw_if_failed(); });
}

}  // namespace inlay
