// A call up to the ranks' agreement. Nothing that other calls can see changes before that.

#include <algorithm>

#include "inlay/factorization.hpp"
#include "interfaces/call/call.hpp"
#include "runtime/base/error.hpp"
#include "runtime/base/float_mode.hpp"
#include "runtime/machine/host_memory.hpp"

namespace inlay::detail {
namespace {

const char* rounding_name(int rounding) {
    return rounding == FE_UPWARD       ? "upward"
           : rounding == FE_DOWNWARD   ? "downward"
           : rounding == FE_TOWARDZERO ? "toward zero"
                                       : "to nearest";
}

}  // namespace

Call::Call(Key /*for make*/, const Runtime& runtime, const char* routine, Arguments arguments)
    : session_(usable_session(runtime)),
      is_blocking_(runtime.is_blocking()),
      routine_(routine),
      arguments_(std::move(arguments)),
      ranks_(std::ranges::any_of(arguments_, &Argument::distributed) ? session_->engine.ranks()
                                                                     : Communicator{}),
      setup_{.this_rank_alone = ranks_.size() == 1,
             .rounding = std::fegetround(),
             .panel_method = session_->engine.panel_method(),
             .after_stage = session_->after_stage},
      order_(session_->mutex, std::defer_lock) {}

void Call::prepare(FunctionRef<void()> steps) {
    const RoundingScope no_traps;
    try {
        check_matrices();
        if (ranks().size() > 1) declare_setting();
        steps();
    } catch (const SharedError&) {
        throw;
    } catch (...) {
        const Error error = current_error();
        if (!agreed_) settle(error);
        ranks().end_job_unless_alone(error.what());
        throw SharedError(error.fault(), fmt::format("{}: {}", routine_, error.what()));
    }
}

void Call::require_checking() const {
    require(!agreed_, "its description states a need after it has tiled a matrix");
}

void Call::check_matrices() {
    accesses_.reserve(arguments_.size());
    for (Argument& argument : arguments_) {
        require(argument.distributed() == arguments_.front().distributed(),
                "one of {} and {} is distributed, and the other is not", arguments_.front().name,
                argument.name);
        argument.resolve(session_->engine);
        accesses_.push_back({argument.addresses(), true, argument.mode != Mode::read});
        local_bytes_ += argument.local_bytes();
        if (!argument.on_gpu()) host_bytes_ += argument.local_bytes();
    }
    require(rounding() == FE_TONEAREST || session_->engine.cpu_count() > 0,
            "only cores can round {}, and there are no CPU workers", rounding_name(rounding()));
}

void Call::declare_setting() {
    declare("the number of matrices", std::ssize(arguments_));
    for (const Argument& argument : arguments_) {
        const View& view = argument.view;
        const auto add = [&](const char* aspect, std::string value) {
            agreement_.add(fmt::format("the {} of {}", aspect, argument.name), std::move(value));
        };
        add("type", argument.type);
        add("shape", fmt::format("{} x {}", view.rows, view.cols));
        if (argument.root) {
            add("root", fmt::format("rank {}", *argument.root));
            continue;
        }
        add("layout or operation",
            fmt::format("{}stored by {}", view.conjugated ? "conjugated, and " : "",
                        view.layout == Layout::row_major ? "rows" : "columns"));
        BlockCyclic spread = view.spread.value();
        spread.first_row = int((spread.first_row + view.blocks_above) % spread.grid_rows);
        spread.first_col = int((spread.first_col + view.blocks_to_the_left) % spread.grid_cols);
        add("distribution", text_of(spread));
    }
    const auto& width = session_->tile_width;
    agreement_.add("tile_width", width ? text_of(*width) : "none");
    declare("the panel method", setup_.panel_method.value());
    agreement_.add("the rounding mode", rounding_name(rounding()));
}

Target Call::target() const {
    const Engine& engine = session_->engine;
    return {.engine = engine,
            .own = {engine.cpu_count(), engine.gpu_count()},
            .most = {session_->most_cores, session_->most_gpus, session_->width_factor},
            .tile_width = session_->tile_width,
            .panel_method = setup_.panel_method.value(),
            .emulates = emulates(),
            .beyond_gpus = setup_.cache || setup_.ranks_compare_caches,
            .operand_bytes = local_bytes_,
            .room_on = [this](int gpu) { return room_on(gpu); }};
}

Plan Call::plan(const std::optional<Effort>& effort, const Planner& planner) {
    if (auto short_plan = effort ? plan_inline(*effort, planner) : std::nullopt)
        return std::move(*short_plan);
    plan_memory();
    Plan found = planner(target());
    provide_for(found);
    if (std::ranges::none_of(arguments_, &Argument::distributed)) return found;
    agree();  // the tiles follow a root's layout and the other ranks' room, known only now
    return planner(target());
}

void Call::provide_for(const Plan& plan) {
    require_checking();
    workspace_ = plan.workspace;
    copies_ = plan.copies;
    copies_parts_ = plan.copies_parts;
    if (plan.keeps_to_gpus) setup_.placement = Placement::on_gpus();
    if (plan.keeps_to_cores) setup_.placement = Placement::on_cores();
}

void Call::plan_memory() {
    if (std::exchange(memory_is_planned_, true)) return;
    double all_bytes = 0;
    for (const Argument& argument : arguments_)
        all_bytes += argument.shape().entries() * double(argument.view.entry_bytes);
    Engine& engine = session_->engine;
    if (host_bytes_ > 0 && !executor_) engine.memory().refresh_gpu_memory();
    limit_temporaries(setup_, engine, local_bytes_, all_bytes / ranks().size());
}

std::size_t Call::room_on(int gpu) const {
    const auto [room, is_new] = room_on_gpus_.try_emplace(gpu);
    if (is_new) room->second = session_->engine.memory().room_on(gpu);
    return room->second;
}

// Smaller parts are slower, and ranks must cut them alike.
void Call::reserve_memory() {
    try {
        reserve_with_parts_as_they_are();
    } catch (const Error&) {
        if (!copies_parts_ || ranks().size() > 1 || setup_.largest_copy <= tuning::least_copy)
            throw;
        setup_.largest_copy = tuning::least_copy;
        reserve_with_parts_as_they_are();
    }
}

void Call::reserve_with_parts_as_they_are() {
    const Engine& engine = session_->engine;
    const double parts = copies_parts_ ? 2 * std::min(setup_.largest_copy, local_bytes_) : 0;
    for (const Argument& argument : arguments_) {
        // A real matrix on a GPU is cut so that its parts are used where they lie.
        const bool cut_to_fit = argument.view.entry_bytes <= argument.real_bytes() &&
                                !argument.distributed() && !session_->tile_width;
        const double bytes = workspace_ + (cut_to_fit ? 0 : parts);
        if (!argument.on_gpu() || bytes == 0 ||
            engine.pool(argument.home.gpu).reserve(std::size_t(bytes)))
            continue;
        fail(Fault::out_of_memory, "there is no room for {} of workspace on the GPU that holds {}",
             format_bytes(bytes), argument.name);
    }
    if (engine.gpu_count() > 0 && copies_ > 0) {
        // Once the GPUs must evict, any tile of a copy may come to lie on the host.
        double room = 0;
        for (int gpu = 0; gpu < engine.gpu_count(); ++gpu) room += double(room_on(gpu));
        if (host_bytes_ + copies_ + workspace_ > room &&
            !engine.pool(no_gpu).has_room(std::size_t(copies_)) &&
            copies_ > double(available_host_memory()))
            fail(Fault::out_of_memory,
                 "there is no room for {} of copies, on the GPUs or on the host",
                 format_bytes(copies_));
    }
    // A rank that ran out later would leave the others waiting for its messages.
    const double messages =
        ranks().size() > 1 ? double(setup_.workspace_limit) + 2 * setup_.largest_copy : 0;
    constexpr double pieces_on_the_bus = 16 << 20;
    const double on_host = engine.gpu_count() == 0 || !setup_.placement.gpus
                               ? std::max(workspace_ + parts, messages) + copies_
                           : host_bytes_ > 0 ? pieces_on_the_bus
                                             : 0;
    session_->latest_reservation = on_host;
    MemoryPool& pool = engine.pool(no_gpu);
    if (on_host == 0 || pool.has_room(std::size_t(on_host))) return;
    // Memory that a cgroup cannot give is mapped all the same, and touching it kills the process.
    pool.trim();
    if (on_host > double(available_host_memory()) || !pool.reserve(std::size_t(on_host)))
        fail(Fault::out_of_memory, "there is no room for {} of workspace", format_bytes(on_host));
}

bool Call::emulates() const {
    return math_ == Math::emulated && !arguments_.empty() &&
           arguments_.front().real_bytes() == sizeof(double);
}

void Call::require_outputs_apart() const {
    AddressIndex<const Argument*> outputs;
    for (const bool is_output : {true, false}) {
        for (const Argument& argument : arguments_) {
            if ((argument.mode != Mode::read) != is_output) continue;
            for (const Argument* written : outputs.overlapping(argument.addresses()))
                fail(Fault::invalid_argument, "{} is written, and overlaps {}", written->name,
                     argument.name);
            if (is_output) outputs.insert(argument.addresses(), &argument);
        }
    }
}

void Call::agree() {
    if (agreed_) return;
    Engine& engine = session_->engine;
    require_outputs_apart();
    plan_memory();
    if (executor_) {
        agreed_ = true;
        graph_.emplace(engine, setup_);
        return;
    }
    const bool pageable = std::ranges::any_of(arguments_, &Argument::pageable);
    if (may_use_gpus() && is_beyond_gpus(engine, host_bytes_, workspace_)) {
        const std::size_t for_pieces = pageable ? staging_workspace(engine) : 0;
        setup_.cache = std::make_shared<DeviceCache>(engine.least_gpu_memory() - for_pieces);
    }
    reserve_memory();
    constexpr double records_share = 0.04;  // with_few_tiles keeps the tiles' records below this
    require_room_for_records(std::size_t(records_share * local_bytes_));
    if (emulates())
        setup_.emulation = Emulation::on(
            engine, host_bytes_ + copies_ + std::max(workspace_, double(setup_.workspace_limit)));
    await_callers_stream_ = session_->mark_callers_stream(arguments_);
    settle({});
    // Two calls that do not fit the GPUs would evict each other's tiles.
    if (!setup_.cache)
        setup_.around_waits = std::bind_front(&Submitter::stand_aside, &session_->submitter);
    graph_.emplace(engine, setup_);
    loads_.emplace(engine, setup_for_transfers(engine));
    if (pageable) engine.return_gpu_memory_when_idle();
}

// Only the root knows how its own matrix is stored, so the reduction tells the others.
void Call::settle(const std::optional<Error>& refusal) {
    agreed_ = true;
    if (ranks().size() == 1 && !refusal) return;
    constexpr std::int64_t by_rows = 1;
    constexpr std::int64_t conjugated = 2;
    const auto on_root = std::find_if(arguments_.begin(), arguments_.end(),
                                      [](const Argument& argument) { return argument.root; });
    std::int64_t storage = 0;
    if (on_root != arguments_.end() && on_root->root == ranks().rank()) {
        storage = (on_root->view.layout == Layout::row_major ? by_rows : 0) |
                  (on_root->view.conjugated ? conjugated : 0);
    }
    const auto [roots_storage, any_cache] =
        agreement_.settle(ranks(), refusal, {storage, setup_.cache ? 1 : 0});
    setup_.ranks_compare_caches = any_cache != 0;
    if (on_root == arguments_.end()) return;
    on_root->view.layout =
        (roots_storage & by_rows) != 0 ? Layout::row_major : Layout::column_major;
    on_root->view.conjugated = (roots_storage & conjugated) != 0;
}

// A process has one runtime, so even a rank that was given none can tell the others.
void refuse(bool collective) {
    try {
        throw;
    } catch (const SharedError&) {
        throw;
    } catch (...) {
        const std::shared_ptr<Session> session = Session::current();
        if (session && collective)
            Agreement("").settle(usable_session(Runtime(session))->engine.ranks(), current_error());
        throw;
    }
}

}  // namespace inlay::detail
