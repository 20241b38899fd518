// A call from the ranks' agreement to its end. interfaces/memory/registry.hpp states the order of
// calls.

#include "interfaces/call/call.hpp"

#include <algorithm>
#include <thread>

#include "inlay/factorization.hpp"
#include "runtime/base/error.hpp"
#include "runtime/machine/host_memory.hpp"
#include "runtime/machine/this_process.hpp"

namespace inlay::detail {

void Call::take_turn() {
    if (order_) return;
    agree();
    order_.lock();
}

bool Call::stages_beyond_gpus() const {
    return setup_.cache && std::ranges::any_of(arguments_, &Argument::pageable);
}

std::pair<std::shared_ptr<const TileStore>, bool> Call::admit(const Argument& argument,
                                                              const Tiling& wanted) {
    take_turn();
    const Tiling tiling = with_few_tiles(argument.info(), wanted);
    // A cache must not unload the tiles that an earlier call may be writing back.
    std::vector<Registry::Entry> known;
    if (!setup_.cache || !argument.pageable) known = session_->registry.at(argument.addresses());
    if (argument.mode == Mode::read)
        std::ranges::move(only_read_.at(argument.addresses()), std::back_inserter(known));
    const auto shared = std::ranges::find_if(
        known, [&](const auto& registration) { return registration->serves(argument, tiling); });
    std::optional<Buffer::Life> staged;
    if (may_use_gpus() && argument.pageable &&
        argument.local_bytes() >= session_->least_staged_bytes)
        staged = setup_.cache ? Buffer::Life::temporary : Buffer::Life::lasting;
    const Registry::Entry used =
        shared != known.end()
            ? *shared
            : std::make_shared<Registration>(session_->engine, argument, tiling, staged);
    uses_.push_back({used, argument.mode});
    if (argument.mode == Mode::read) {
        only_read_.insert(argument.addresses(), used);
    } else {
        used->note_write(argument.view, tiling);
    }
    return {used->store(), used->flipped_in(argument.view)};
}

void Call::await_writes(AddressRange addresses) {
    std::unique_lock lock(session_->mutex);
    const Registry::Writers writers = session_->registry.writers_of(addresses);
    session_->outcomes.note_read(outcome_, addresses);
    lock.unlock();
    session_->submitter.wait_through(writers.last_ticket);
    for (const Registry::Entry& written : writers.registrations)
        written->write_back(session_->engine);
}

void Call::uses_by_address(AddressRange addresses, Mode mode) {
    if (executor_) return;
    take_turn();
    uses_.push_back({std::make_shared<Registration>(addresses, graph_->sequence()), mode});
    accesses_.push_back({addresses, mode != Mode::write, mode != Mode::read, mode == Mode::write});
}

// It outlives the call, and keeps neither tiles nor workers.
std::function<std::optional<Error>()> Call::how_to_await() const {
    std::vector<std::weak_ptr<Registration>> used;
    used.reserve(uses_.size());
    for (const Use& use : uses_) used.push_back(use.registration);
    return [used, &submitter = session_->submitter, ticket = ticket_, tasks = graph_->sequence(),
            loads = loads_->sequence()] {
        submitter.wait_for(ticket);
        tasks->drain();
        loads->drain();
        for (const auto& weak : used) {
            if (const auto registration = weak.lock()) registration->pass_on_failed_loads(*tasks);
        }
        return tasks->failure();
    };
}

Turn Call::turn_for(std::function<void(Graph&)> submit) {
    Turn turn{.submit = [this, submit = std::move(submit)] { submit_in_turn(submit); },
              .collective = ranks().size() > 1,
              .workspace = workspace_ + copies_};
    for (const Use& use : uses_) turn.memory.push_back(use.registration->addresses());
    for (const Registry::Handover& earlier : handovers_)
        turn.memory.push_back(earlier.registration->addresses());
    // An earlier call keeps its workspace while it waits, and has not yet taken all of it.
    if (const double earlier = session_->submitter.workspace();
        earlier > 0 && turn.workspace > tuning::least_workspace) {
        const std::size_t room = graph_->has_gpus() ? room_on(0) : available_host_memory();
        turn.may_overtake = 2 * (earlier + turn.workspace) <= double(room);
    }
    if (setup_.cache) turn.may_overtake = false;
    return turn;
}

std::shared_ptr<Call> Call::start(std::function<void(Graph&)> submit) {
    if (executor_) {
        run_inline(std::move(submit));
        return nullptr;
    }
    take_turn();
    only_read_ = {};
    outcome_->ticket = ticket_ = session_->submitter.next_ticket();
    outcome_->await = how_to_await();
    for (const auto& [registration, mode] : uses_)
        session_->registry.claim(registration, mode, ticket_, handovers_);
    session_->submitter.enqueue(turn_for(std::move(submit)));
    session_->outcomes.add(outcome_, accesses_, ranks().size() > 1);
    order_.unlock();
    return shared_from_this();
}

void Call::attempt(const std::function<void()>& step) {
    try {
        step();
    } catch (...) {
        graph_->sequence()->record_failure(current_error());
    }
}

void Call::submit_in_turn(const std::function<void(Graph&)>& submit) {
    const RoundingScope callers_mode(rounding());
    Engine& engine = session_->engine;
    if (await_callers_stream_) attempt(await_callers_stream_);
    for (const Registry::Handover& earlier : std::exchange(handovers_, {})) {
        attempt([&] {
            earlier.retires ? earlier.registration->retire(engine)
                            : earlier.registration->write_back(engine);
        });
    }
    // In slabs of their own, the tiles would leave gaps, and StarPU would then evict some to pinned
    // memory.
    for (int gpu = 0; gpu < engine.gpu_count() && stages_beyond_gpus(); ++gpu)
        engine.pool(gpu).reserve(std::size_t(setup_.cache->budget()));
    try {
        std::vector<std::unique_lock<std::mutex>> writing;
        for (const auto& [registration, mode] : uses_) {
            registration->load_through(*loads_);
            if (mode != Mode::read) writing.push_back(registration->lock_for_writing());
        }
        submit(*graph_);
    } catch (const SharedError& error) {
        graph_->sequence()->record_failure(error);
    } catch (...) {
        const Error error = current_error();
        graph_->sequence()->record_failure(graph_->has_written() ? Error(Fault::task, error.what())
                                                                 : error);
        ranks().end_job_unless_alone(error.what());
    }
    if (!stages_beyond_gpus()) return;
    // Later calls wait for this, as they would find the GPUs full.
    attempt([&] { setup_.cache->unload_all(session_->engine.executor(), graph_->sequence()); });
    graph_->drain();
    loads_->drain();
}

void Call::bring_home(const Registry::Entry& registration) {
    std::unique_lock lock(session_->mutex);
    if (!session_->registry.last_written_by(registration, ticket_)) return;
    lock.unlock();
    attempt([&] { registration->write_back(session_->engine); });
}

void Call::finish() {
    const RoundingScope no_traps;
    session_->submitter.wait_for(ticket_);
    // To sleep and be woken would add half again to a short call on the GPU.
    constexpr double short_call = 0.5e-3;
    if (host_bytes_ == 0) graph_->sequence()->poll_for(short_call);
    for (const Use& use : uses_) bring_home(use.registration);
    graph_->drain();
    loads_->drain();
    const std::optional<Error> failure = session_->outcomes.conclude(outcome_, ranks());
    for (const Use& use : std::exchange(uses_, {})) session_->release(use.registration);
    setup_.cache.reset();
    graph_.reset();
    loads_.reset();
    if (failure) throw SharedError(failure->fault(), failure->what());
    const RoundingScope calls_own(rounding());
    if (last_step_) std::exchange(last_step_, {})();
}

void Call::abandon() {
    const bool reported = session_->outcomes.was_reported(outcome_);
    try {
        finish();
    } catch (...) {
        if (reported) return;
        session_->engine.options().notify(
            fmt::format("nobody asked for this call's error: {}", current_error().what()));
    }
}

void Call::use_math(Math math) {
    if (math == Math::emulated) math_ = math;
    if (math == Math::tf32 && session_->engine.gpu_count() == 0 &&
        !session_->told_of_tf32.test_and_set()) {
        session_->engine.options().notify("there is no GPU, so FP32 is used in place of TF32");
    }
}

void require_outside_task() {
    require(!this_process::inside_task(),
            "a task cannot make a call or wait for one: that would hold up its worker");
}

void finish(Call& call) {
    if (const char* const place = call.session().without_workers()) {
        // Destroying it would wait for threads that are gone.
        static auto& abandoned = *new std::vector<std::shared_ptr<Call>>;
        abandoned.push_back(call.shared_from_this());
        fail(Fault::invalid_argument, "a call cannot be waited for {}", place);
    }
    call.finish();
}

void abandon(Call& call) noexcept {
    try {
        if (call.session().without_workers() != nullptr) return finish(call);
        if (!this_process::inside_task()) return call.abandon();
        // A task must not hold up its worker.
        std::thread(&Call::abandon, call.shared_from_this()).detach();
    } catch (...) {
        return;  // there are no workers, or no memory to tell of it with
    }
}

std::shared_ptr<void> keep(const Runtime& runtime, const View& view) {
    const std::shared_ptr<Session>& session = runtime.session();
    Argument argument{"A", view};
    argument.resolve(session->engine);
    if (argument.on_gpu() || session->engine.gpu_count() == 0) return nullptr;
    std::unique_lock lock(session->mutex);
    const std::vector<Registry::Entry> kept = session->registry.at(argument.addresses());
    for (const Registry::Entry& registration : kept) session->registry.hold(registration);
    lock.unlock();
    return {nullptr, [session, kept](void* /*nothing*/) {
                if (session->without_workers() != nullptr) return;
                const auto awake = session->engine.keep_awake();
                for (const Registry::Entry& registration : kept) session->release(registration);
            }};
}

}  // namespace inlay::detail
