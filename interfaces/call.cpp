#include "interfaces/call.hpp"

#include <algorithm>

#include "inlay/factorization.hpp"
#include "interfaces/pinning.hpp"
#include "runtime/error.hpp"
#include "runtime/host_memory.hpp"

namespace inlay::detail {
namespace {

std::shared_ptr<Session> usable_session(const Runtime& runtime) {
    require(runtime.session() != nullptr, "the runtime has been moved from");
    require(!runtime.session()->forked(), "a runtime cannot be used in a forked child");
    return runtime.session();
}

Graph::Span span_of(const Call::Arguments& arguments) {
    const bool collective =
        std::any_of(arguments.begin(), arguments.end(), std::mem_fn(&Argument::distributed));
    return collective ? Graph::Span::all_ranks : Graph::Span::this_rank;
}

/// All that ranks must agree on, lest they wait for messages that never come.
std::string outline(const char* routine, const Call::Arguments& arguments) {
    std::string text = routine;
    for (const Argument& argument : arguments) {
        const BlockCyclic& spread = argument.view.spread.value();
        text += fmt::format(
            "; {} in blocks of {} x {}, on a {} x {} grid by {} from ({}, {}), stored by {}",
            argument.described(), spread.row_block, spread.col_block, spread.grid_rows,
            spread.grid_cols, spread.rank_order == Layout::row_major ? "rows" : "columns",
            (spread.first_row + argument.view.blocks_above) % spread.grid_rows,
            (spread.first_col + argument.view.blocks_to_the_left) % spread.grid_cols,
            argument.view.layout == Layout::row_major ? "rows" : "columns");
    }
    return text;
}

}  // namespace

Call::Call(const Runtime& runtime, const char* routine, Arguments arguments,
           const std::function<void(const Arguments&)>& check)
    : session_(usable_session(runtime)),
      routine_(routine),
      arguments_(std::move(arguments)),
      graph_(session_->engine, span_of(arguments_)),
      loads_(session_->engine, Graph::Span::this_rank),
      order_(session_->mutex, std::defer_lock) {
    try {
        check_arguments(check);
    } catch (const Error& error) {
        fail(error.fault(), "{}: {}", routine, error.what());
    }
    double bytes = 0;
    for (const Argument& argument : arguments_) {
        bytes += argument.local_bytes();
        if (!argument.on_gpu()) host_bytes_ += argument.local_bytes();
    }
    if (host_bytes_ > 0) session_->engine.refresh_gpu_memory();
    constexpr double workspace_share = 0.12;
    constexpr double least_window = 8 << 20;
    graph_.set_window(std::min(std::size_t(std::max(least_window, workspace_share * bytes)),
                               Lodging::left_for_temporaries(session_->engine.least_gpu_memory())));
    prepare_for_transfers(loads_);
    if (graph_.has_gpus() && host_bytes_ > 0.85 * double(graph_.gpu_memory()))
        graph_.set_lodging(std::make_shared<Lodging>(session_->engine.least_gpu_memory()));
}

void Call::check_arguments(const std::function<void(const Arguments&)>& check) {
    ranks().agree([&] {
        for (Argument& argument : arguments_) {
            require(argument.distributed() == arguments_.front().distributed(),
                    "one of {} and {} is distributed, and the other is not",
                    arguments_.front().name, argument.name);
            argument.resolve(session_->engine);
        }
        check(arguments_);
        for (const Argument& written : arguments_) {
            for (const Argument& other : arguments_) {
                require(written.mode == Mode::read || &other == &written ||
                            !written.footprint().overlaps(other.footprint()),
                        "{} is written, and overlaps {}", written.name, other.name);
            }
        }
        if (graph_.has_gpus() && std::any_of(arguments_.begin(), arguments_.end(),
                                             std::mem_fn(&Argument::needs_stream))) {
            await_callers_stream_ = gpu::mark(session_->callers_stream);
        }
    });
    if (ranks().size() == 1) return;
    const std::string mine = outline(routine_, arguments_);
    const std::string first = ranks().broadcast(mine);
    ranks().agree([&] {
        require(mine == first, "the ranks disagree: this one has '{}', and rank 0 has '{}'", mine,
                first);
    });
}

void Call::reserve(std::size_t bytes) {
    ranks().agree([&] {
        for (const Argument& argument : arguments_) {
            if (!argument.on_gpu() || session_->engine.pool(argument.home.gpu).reserve(bytes))
                continue;
            fail(Fault::out_of_memory,
                 "{}: there is no room for {} of workspace on the GPU that holds {}", routine_,
                 format_bytes(double(bytes)), argument.name);
        }
    });
}

void Call::take_turn() {
    if (order_) return;
    order_.lock();
    if (graph_.lodging() == nullptr) return;
    // Tiles that come and go many times are worth pinning where they are.
    std::vector<Footprint> pageable;
    for (const Argument& argument : arguments_) {
        if (argument.pageable) pageable.push_back(argument.footprint());
    }
    to_pin_ = pages_of(pageable);
    for (const Footprint& pages : to_pin_) claim(pages);
}

Resident& Call::admit(const Argument& argument, const Tiling& tiling) {
    take_turn();
    auto resident = session_->registry.find(argument, tiling);
    if (!resident) {
        // A mirrored tile that had to leave the GPU would be a second copy on the host.
        const bool mirrored = argument.pageable && graph_.lodging() == nullptr &&
                              argument.local_bytes() >= session_->least_mirrored_bytes;
        resident = std::make_shared<Resident>(session_->engine, argument, tiling, mirrored);
    }
    use(resident, argument.mode);
    return *resident;
}

void Call::claim(Footprint footprint) {
    take_turn();
    use(std::make_shared<Resident>(footprint), Mode::readwrite);
}

void Call::use(std::shared_ptr<Resident> resident, Mode mode) {
    session_->registry.claim(resident, mode, graph_.ledger(), handovers_);
    residents_.push_back(std::move(resident));
}

void Call::start(std::function<void(Graph&)> submit) {
    ticket_ = session_->submitter.enqueue([this, submit = std::move(submit)] {
        try {
            submit_now(submit);
        } catch (const Error& error) {
            graph_.ledger()->record_failure(error);
        } catch (const std::exception& error) {
            graph_.ledger()->record_failure({Fault::task, error.what()});
            ranks().end_job_unless_alone(error.what());
        }
    });
    if (order_) order_.unlock();
}

void Call::submit_now(const std::function<void(Graph&)>& submit) {
    if (await_callers_stream_) await_callers_stream_();
    for (const auto& [resident, users] : std::exchange(handovers_, {})) {
        for (const auto& user : users) user->drain();
        resident->write_back(session_->engine);
    }
    for (const auto& resident : residents_) resident->load_through(loads_);
    if (to_pin_.empty()) return submit(graph_);

    // Later calls wait their turn until the memory is unpinned, so none has a copy under way then.
    const Pinning pinning(to_pin_);
    const std::shared_ptr<void> drained(nullptr, [this](void*) { graph_.drain(); });
    submit(graph_);
    for (const auto& resident : residents_) resident->write_back(session_->engine);
}

// What a later call writes too is left to that call.
void Call::bring_home(Resident& resident) {
    std::unique_lock lock(session_->mutex);
    if (!Registry::last_written_by(resident, *graph_.ledger())) return;
    lock.unlock();
    try {
        resident.write_back(session_->engine);
    } catch (const Error& error) {
        graph_.ledger()->record_failure(error);
    }
    graph_.drain();
    lock.lock();
    Registry::release(resident, *graph_.ledger());
}

void Call::finish() {
    session_->submitter.wait_for(ticket_);
    // To sleep and be woken would add half again to a short call on the GPU.
    constexpr double short_call = 0.5e-3;
    if (host_bytes_ == 0) graph_.ledger()->poll_for(short_call);
    for (const auto& resident : residents_) bring_home(*resident);
    graph_.drain();
    loads_.drain();
    graph_.set_lodging(nullptr);
    residents_.clear();
    try {
        ranks().agree([&] {
            loads_.ledger()->throw_if_failed();
            graph_.ledger()->throw_if_failed();
        });
    } catch (const Error& error) {
        fail(error.fault(), "{}: {}", routine_, error.what());
    }
}

void Call::note_math(Math math) const {
    if (math == Math::tf32 && !graph_.has_gpus() && !session_->told_of_tf32.test_and_set()) {
        session_->engine.options().notify("there is no GPU, so FP32 is used in place of TF32");
    }
}

void finish(Call& call) {
    if (call.session().forked()) {
        // Destroying it would wait for threads that are gone.
        static auto& abandoned = *new std::vector<std::shared_ptr<Call>>;
        abandoned.push_back(call.shared_from_this());
        fail(Fault::invalid_argument, "a call cannot be waited for in a forked child");
    }
    call.finish();
}

std::shared_ptr<void> keep(const Runtime& runtime, const View& view) {
    Session& session = *runtime.session();
    Argument argument{"A", view};
    argument.resolve(session.engine);
    if (argument.on_gpu() || session.engine.gpu_count() == 0) return nullptr;
    const std::scoped_lock lock(session.mutex);
    return session.registry.latest_of(argument);
}

}  // namespace inlay::detail
