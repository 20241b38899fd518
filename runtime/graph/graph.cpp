#include "runtime/graph/graph.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "runtime/machine/host_memory.hpp"
#include "runtime/machine/this_process.hpp"
#include "runtime/starpu/acquire.hpp"
#include "runtime/starpu/engine.hpp"

namespace inlay {
namespace {

/// For a task of a matrix that does not fit the GPUs. A core pulls its tile back over a busy bus,
/// and the evictions wait for it in turn. A staged tile has no place on the host to go to.
bool cores_are_worth_the_bus(const Engine& engine, const Cost& cost,
                             std::span<const Operand> operands) {
    constexpr double least_share = 0.1;  // of the GPUs' rate, for all the cores
    constexpr double tolerable_slowdown = 100;
    if (engine.gpu_count() == 0) return true;
    const double on_core = engine.core_model().rates().gemm(cost);
    const double on_gpu = engine.gpu_model().rates().gemm(cost);
    const auto is_staged = [](const Operand& operand) { return operand.buffer->staged(); };
    return tolerable_slowdown * on_core > on_gpu &&
           engine.cpu_count() * on_core > least_share * engine.gpu_count() * on_gpu &&
           std::ranges::none_of(operands, is_staged);
}

}  // namespace

Graph::Graph(Engine& engine, GraphSetup setup)
    : engine_(engine),
      setup_(std::move(setup)),
      executor_(setup_.executor != nullptr ? *setup_.executor : engine.executor()),
      ranks_(setup_.this_rank_alone ? Communicator{} : engine.ranks()),
      rank_(engine.ranks().rank()),
      awake_(setup_.executor == nullptr ? engine.keep_awake() : nullptr) {
    sequence_->rounding = setup_.rounding;
    if (!setup_.panel_method) setup_.panel_method = engine.panel_method();
    if (ranks_.size() == 1 ? setup_.cache != nullptr : setup_.ranks_compare_caches)
        compare_caches();
}

Graph::~Graph() {
    if (std::uncaught_exceptions() > 0 && sequence_->counts().operations > 0) {
        ranks_.end_job_unless_alone("an exception left its graph half submitted");
    }
    drain();
}

bool Graph::has_entries() const {
    return engine_.executor().has_entries();
}

bool Graph::has_cores() const {
    return engine_.cpu_count() > 0;
}

bool Graph::has_gpus() const {
    return engine_.gpu_count() > 0;
}

int Graph::core_count() const {
    return engine_.cpu_count();
}

int Graph::gpu_count() const {
    return engine_.gpu_count();
}

int Graph::ranks_on_gpu() const {
    int most = 1;
    for (const Resources::Gpu& used : engine_.resources().gpus) most = std::max(most, used.sharers);
    return most;
}

std::size_t Graph::gpu_memory() const {
    return engine_.gpu_count() * engine_.least_gpu_memory();
}

const Network& Graph::network() const {
    return engine_.network();
}

// Between a node's GPUs there are no stages to overlap, and no limit to a message's length.
Network::Broadcast Graph::plan_broadcast(double bytes, std::span<const int> ranks) const {
    if (engine_.executor().links_gpus(ranks)) return {};
    return network().plan_broadcast(bytes, std::ssize(ranks),
                                    double(engine_.options().largest_message));
}

std::shared_ptr<Team> Graph::team(const std::vector<int>& members, Team::Traffic traffic) {
    if (std::ranges::find(members, rank_) == members.end()) return nullptr;
    return std::make_shared<Team>(engine_.executor().team_channel(), members, traffic);
}

void Graph::compare_caches() {
    constexpr std::int64_t none = std::numeric_limits<std::int64_t>::min();
    std::array<std::int64_t, 2> negated{none, none};
    if (setup_.cache) negated = {-setup_.cache->budget(), -std::max(1, gpu_count())};
    ranks_.max(negated);
    if (negated[0] != none) cache_room_ = {-negated[0], -negated[1]};
}

void Graph::wait_for_all() {
    executor_.wait_until(*sequence_, [](const auto& live) { return live.operations == 0; });
}

// Ranks submit in one order and wait only for what came earlier in it, so no limit can deadlock.
void Graph::throttle() {
    constexpr Index between_checks = 128;
    // New records then take the place of the old ones.
    if (++admitted_ % between_checks == 0 && !has_room_for_records()) wait_for_all();
    const Index window = engine_.options().window;
    if (sequence_->counts().operations < window) return;
    executor_.wait_until(*sequence_,
                         [&](const auto& live) { return live.operations < window - window / 4; });
}

std::shared_ptr<Buffer> Graph::temporary_buffer(Shape shape, std::size_t entry_bytes, int gpu) {
    if (setup_.executor != nullptr)
        return executor_.allocate(shape, entry_bytes, Buffer::Life::temporary, gpu, {});
    const auto bytes = Index(Buffer::bytes_for(shape, entry_bytes));
    throttle();
    constexpr Index fewest_temporaries = 1024;
    const auto limit = Index(setup_.workspace_limit);
    const Index most_temporaries =
        std::max(fewest_temporaries, limit / 4 / Index(Buffer::handle_bytes));
    executor_.wait_until(*sequence_, [&](const auto& live) {
        return (live.temporary_bytes + bytes <= limit && live.temporaries < most_temporaries) ||
               live.operations == 0;
    });
    const auto make = [&] {
        auto buffer = executor_.allocate(
            shape, entry_bytes, Buffer::Life::temporary, gpu, [sequence = sequence_, bytes] {
                sequence->add({.temporary_bytes = -bytes, .temporaries = -1});
            });
        sequence_->add({.temporary_bytes = bytes, .temporaries = 1});
        return buffer;
    };
    try {
        return make();
    } catch (const Error&) {
        // Earlier tasks' temporaries, of this graph or another, may leave the room.
        drain();
        await_all_tasks();
        return make();
    }
}

Priority Graph::next_priority() {
    constexpr unsigned levels = 1 << 30;
    return setup_.priority.value_or(Priority{-int(engine_.take_turn() % levels)});
}

void Graph::admit(std::span<const Operand> operands, bool on_gpu) {
    if (setup_.executor == nullptr) throttle();
    if (setup_.cache) setup_.cache->admit(operands, on_gpu, executor_, sequence_);
    for (const auto& [buffer, window, mode] : operands) {
        buffer->prepare_for(mode, window);
        has_written_ = has_written_ || (mode != Mode::read && buffer->is_tile());
    }
}

void Graph::submit(const char* name, detail::Body body, bool has_gpu_body, Cost cost,
                   std::vector<Operand> operands, Sharing sharing) {
    if (setup_.executor != nullptr) {
        admit(operands);
        return executor_.run({name,
                              std::move(body),
                              has_gpu_body,
                              std::move(operands),
                              cost,
                              {},
                              {},
                              {},
                              false,
                              {}});
    }
    // A GPU has no rounding mode to set.
    has_gpu_body = has_gpu_body && setup_.placement.gpus && setup_.rounding == FE_TONEAREST;
    admit(operands, has_gpu_body);
    Placement placement = has_gpu_body ? setup_.placement : Placement{};
    if (has_gpu_body && setup_.cache && placement.cores) {
        placement.cores = cores_are_worth_the_bus(engine_, cost, operands);
        // A policy may then move the task, but no other GPU has room made for it.
        if (placement.cores) placement.only_gpu = home_gpu_of(operands);
    }
    Priority priority = next_priority();
    if (!sharing.divisible || (has_gpus() && setup_.placement.gpus)) priority.cores = 1;
    executor_.run({name, std::move(body), has_gpu_body, std::move(operands), cost, priority,
                   placement, sequence_, setup_.users_code, std::move(sharing.team)});
}

void Graph::acquire_on_host(Operand operand, std::function<void(const RawBlock&)> visit) {
    admit({&operand, 1});
    if (setup_.executor != nullptr)
        return executor_.acquire({std::move(operand), no_gpu, std::move(visit)}, sequence_);
    operand.mode = operand.buffer->note_access(operand.mode, operand.window);
    const auto body = [visit = std::move(visit), rounding = sequence_->rounding,
                       users_code = setup_.users_code](const RawBlock& block) {
        const this_process::TaskScope scope(rounding, users_code);
        visit(block);
    };
    executor_.acquire({std::move(operand), no_gpu, body}, sequence_);
}

void Graph::send(Operand operand, int partner) {
    admit({&operand, 1});
    last_message_ = operand.buffer;
    engine_.executor().transmit({std::move(operand), partner, next_priority().level}, sequence_);
}

void Graph::receive(Operand operand, int partner, Buffer* after) {
    admit({&operand, 1});
    operand.buffer->users.received = true;
    last_message_ = operand.buffer;
    if (after == nullptr) after = setup_.receives_after.get();
    engine_.executor().transmit({std::move(operand), partner, next_priority().level, after},
                                sequence_);
}

// A send only reads its buffer. What follows it here counts as a write.
Scoped<std::shared_ptr<Buffer>> Graph::behind_last_message(bool wanted) {
    std::shared_ptr<Buffer> last = wanted ? last_message_.lock() : nullptr;
    if (last) follow(last);
    return {setup_.receives_after, std::move(last)};
}

void Graph::write_back(const std::shared_ptr<Buffer>& buffer) {
    if (!buffer || !buffer->home()) return;
    engine_.recorder().follow(*sequence_, buffer->users, Mode::read);
    executor_.acquire({{buffer, {}, Mode::read}, *buffer->home()}, sequence_);
}

void Graph::follow(const std::shared_ptr<Buffer>& buffer) {
    if (!buffer->written()) return;
    engine_.recorder().follow(*sequence_, buffer->users, Mode::readwrite);
    executor_.acquire({{buffer, {}, Mode::readwrite}, Acquire::nowhere}, sequence_);
}

void Graph::prefetch(const std::shared_ptr<Buffer>& buffer, Mode use) {
    // It would wait for ever for room that the GPU cannot have.
    if (!setup_.cache || !buffer || buffer->bytes() > engine_.least_gpu_memory()) return;
    const Operand operand{buffer, {}, use};
    admit({&operand, 1}, true);
    executor_.acquire({{buffer, {}, Mode::read}, buffer->preferred_gpu()}, sequence_);
}

void Graph::evict(const std::shared_ptr<Buffer>& buffer) {
    if (setup_.cache && buffer) setup_.cache->put_away(buffer, executor_, sequence_);
}

void Graph::end_stage(const char* name) {
    if (!setup_.after_stage) return;
    drain();
    setup_.after_stage(name);
}

void Graph::await(const std::function<bool()>& has_come) {
    if (has_come()) return;
    if (setup_.executor != nullptr) return wait_for_all();
    const auto wait_for_it = [&] {
        executor_.wait_until(*sequence_,
                             [&](const auto& live) { return has_come() || live.operations == 0; });
    };
    setup_.around_waits ? setup_.around_waits(wait_for_it) : wait_for_it();
}

void Graph::drain() {
    if (setup_.executor != nullptr) return;  // its owner waits for its stream
    wait_for_all();
    engine_.recorder().note_wait(*sequence_);
}

void Graph::wait() {
    drain();
    ranks_.agree([&] { sequence_->throw_if_failed(); });
}

}  // namespace inlay
