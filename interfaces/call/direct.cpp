#include "interfaces/call/direct.hpp"

#include <algorithm>

#include "runtime/base/error.hpp"
#include "runtime/machine/host_process.hpp"
#include "runtime/starpu/scheduler.hpp"

namespace inlay::detail {
namespace {

/// Other threads' calls wait for it.
constexpr double longest_direct_call = 0.03;
/// CUDA copies pageable memory at a third of the rate that the workers reach together.
constexpr double most_host_bytes = 48 << 20;

thread_local int blocking_scopes = 0;

struct NoRoom {};

/// The GPU that the call can run on, or `no_gpu`.
int gpu_for(const Engine& engine, std::span<const Argument> arguments, const DirectNeeds& needs) {
    int gpu = no_gpu;
    double on_host = 0;
    for (const Argument& argument : arguments) {
        if (argument.local_bytes() == 0 || argument.view.conjugated) return no_gpu;
        for (const Argument& other : arguments) {
            if (argument.mode != Mode::read && &other != &argument &&
                argument.addresses().overlaps(other.addresses()))
                return no_gpu;
        }
        if (!argument.on_gpu()) {
            on_host += argument.local_bytes();
        } else if (const int earlier = std::exchange(gpu, argument.home.gpu);
                   earlier != no_gpu && earlier != gpu) {
            return no_gpu;
        }
    }
    const bool suits =
        on_host <= (needs.takes_host_data ? most_host_bytes : 0) &&
        roofline_seconds(engine.gpu_model().rates(), needs.cost) < longest_direct_call;
    return suits ? std::max(gpu, 0) : no_gpu;
}

}  // namespace

Blocking::Blocking() {
    ++blocking_scopes;
}

Blocking::~Blocking() {
    --blocking_scopes;
}

// A trace, a policy and a tile width are all for those who want to see tasks.
bool Direct::is_possible(const Runtime& runtime) {
    Session* const session = runtime.session().get();
    return blocking_scopes > 0 && session != nullptr && session->engine.gpu_count() > 0 &&
           !session->tile_width && session->math == Math::exact &&
           !session->engine.recorder().recording() &&
           session->engine.options().scheduler == Scheduler::own_name &&
           std::fegetround() == FE_TONEAREST && !host_process::inside_task() &&
           session->without_workers() == nullptr;
}

bool Direct::attempt(const Runtime& runtime, std::span<Argument> arguments,
                     const std::function<std::optional<DirectNeeds>()>& needs,
                     const std::function<void(Direct&)>& body) {
    Session& session = *runtime.session();
    const Engine& engine = session.engine;
    const RoundingScope no_traps;
    std::optional<DirectNeeds> needed;
    try {
        if (std::ranges::any_of(arguments, &Argument::distributed)) return false;
        for (Argument& argument : arguments) argument.resolve(engine);
        needed = needs();
    } catch (const Error&) {
        return false;
    }
    const int gpu = needed ? gpu_for(engine, arguments, *needed) : no_gpu;
    if (gpu == no_gpu) return false;
    if (const auto mark = session.mark_callers_stream(arguments)) mark();

    const std::scoped_lock order(session.mutex);
    const auto is_in_use = [&](const AddressRange& addresses) {
        return session.registry.is_in_use(addresses) || session.outcomes.is_marked(addresses);
    };
    if (!session.submitter.is_idle() ||
        std::ranges::any_of(arguments, is_in_use, &Argument::addresses) ||
        is_in_use(AddressRange::of(needed->pivots)))
        return false;
    const auto pass = host_process::enter_library();
    try {
        gpu::on_device(engine.resources().gpus[gpu].device.id, [&] {
            gpu::StreamPtr& stream = session.direct_streams[gpu];
            try {
                if (!stream) stream = gpu::make_worker_stream(nullptr, true);
            } catch (const Error&) {
                throw NoRoom{};
            }
            Direct(*stream, engine.pool(gpu)).run(arguments, body);
        });
    } catch (const NoRoom&) {
        return false;
    } catch (const Error& error) {
        if (error.fault() == Fault::invalid_argument) return false;
        throw SharedError(Fault::task, error.what());
    }
    return true;
}

Block<std::byte> Direct::allocate(Shape shape, std::size_t entry_bytes) {
    void* const data = pool_.allocate(Buffer::bytes_for(shape, entry_bytes));
    if (data == nullptr) throw NoRoom{};
    allocated_.emplace_back(data, [&pool = pool_](void* taken) { pool.release(taken); });
    return {static_cast<std::byte*>(data), shape.rows, shape.cols,
            Index(Buffer::bytes_for({shape.rows, 1}, entry_bytes) / entry_bytes)};
}

void Direct::run(std::span<const Argument> arguments, const std::function<void(Direct&)>& body) {
    const auto callers = [](const Argument& argument) -> Block<std::byte> {
        const Shape stored = stored_shape(argument.local, argument.view.layout);
        return {static_cast<std::byte*>(argument.home.data), stored.rows, stored.cols,
                argument.home.ld};
    };
    std::vector<Block<std::byte>> stored;
    for (const Argument& argument : arguments) {
        const Block<std::byte> given = callers(argument);
        stored.push_back(argument.on_gpu()
                             ? given
                             : allocate({given.rows, given.cols}, argument.view.entry_bytes));
        const bool by_rows = argument.view.layout == Layout::row_major;
        operands_.push_back(by_rows ? stored.back().transposed() : stored.back());
    }
    const auto move_host_operands = [&](bool home) {
        for (std::size_t i = 0; i < arguments.size(); ++i) {
            if (arguments[i].on_gpu() || (home && arguments[i].mode == Mode::read)) continue;
            const Block<std::byte> to = home ? callers(arguments[i]) : stored[i];
            const Block<std::byte> from = home ? stored[i] : callers(arguments[i]);
            const std::size_t entry = arguments[i].view.entry_bytes;
            gpu::copy_lines(stream, to.data, to.ld * entry, from.data, from.ld * entry,
                            to.rows * entry, to.cols);
        }
    };
    try {
        move_host_operands(false);
        body(*this);
        move_host_operands(true);
    } catch (...) {
        wait();  // for the kernels that use its memory
        throw;
    }
    wait();
}

}  // namespace inlay::detail
