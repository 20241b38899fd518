#include "runtime/starpu/buffer.hpp"

#include <starpu.h>

#include <cerrno>
#include <thread>

#include "runtime/base/error.hpp"
#include "runtime/machine/host_memory.hpp"
#include "runtime/starpu/memory_nodes.hpp"
#include "runtime/starpu/scheduler.hpp"

namespace inlay {
namespace {

/// cuBLAS has its fast kernels for aligned columns, and a stride of a whole number of pages makes
/// a row's entries collide in a CPU's caches.
Index padded_rows(Index rows, std::size_t entry_bytes) {
    constexpr Index smallest_padded = 64;
    const Index line_bytes = rows * Index(entry_bytes) < 4096 ? 32 : 128;  // wastes under 5%
    constexpr Index colliding_bytes = 32768;
    if (rows < smallest_padded) return rows;
    const Index line = line_bytes / Index(entry_bytes);
    const Index padded = round_up(rows, line);
    return padded * Index(entry_bytes) % colliding_bytes == 0 ? padded + line : padded;
}

int node_named(sched::Memory named) {
    return int(MemoryNodes::current().node_named(named));
}

template <Buffer::Life Life>
starpu_ssize_t allocate_from_pool(void* interface, unsigned node) {
    auto& matrix = *static_cast<starpu_matrix_interface*>(interface);
    void* const data =
        MemoryNodes::current().allocate(node, matrix.allocsize, Life == Buffer::Life::lasting);
    if (data == nullptr) return -ENOMEM;  // StarPU then evicts something and asks again
    matrix.ptr = matrix.dev_handle = reinterpret_cast<std::uintptr_t>(data);
    matrix.offset = 0;
    matrix.ld = matrix.nx;
    return starpu_ssize_t(matrix.allocsize);
}

void return_to_pool(void* interface, unsigned node) {
    auto& matrix = *static_cast<starpu_matrix_interface*>(interface);
    const MemoryNodes& nodes = MemoryNodes::current();
    Scheduler::current().queued().await(address_of(interface), Mode::write);
    if (node != MemoryNodes::host) nodes.recorder().note_freed(nodes.gpu_of(node), matrix.ptr);
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    nodes.release(node, reinterpret_cast<void*>(matrix.dev_handle));
    matrix.ptr = matrix.dev_handle = 0;
}

/// StarPU has one of these for each memory.
struct PooledMatrix {
    starpu_matrix_interface matrix;
    const FindPatches* writable;  ///< Owned. Only the caller's memory may have it.
};

PooledMatrix* home_of(starpu_data_handle_t handle) {
    const int node = starpu_data_get_home_node(handle);
    if (node < 0) return nullptr;
    return static_cast<PooledMatrix*>(starpu_data_get_interface_on_node(handle, node));
}

int copy_and_record(void* from, unsigned from_node, void* to, unsigned to_node, void* event) {
    const MemoryNodes& nodes = MemoryNodes::current();
    const std::size_t bytes = static_cast<starpu_matrix_interface*>(from)->allocsize;
    if (nodes.recorder().recording() && nodes.gpu_count() > 0) {
        nodes.recorder().note_copy(nodes.gpu_of(from_node), nodes.gpu_of(to_node), bytes,
                                   double(bytes) / nodes.link_rate(from_node, to_node));
    }
    Scheduler::current().queued().await(address_of(from), Mode::read);
    Scheduler::current().queued().await(address_of(to), Mode::write);
    const auto& source = *static_cast<const starpu_matrix_interface*>(from);
    const auto& [target, writable] = *static_cast<const PooledMatrix*>(to);
    const std::vector<Patch> patches =
        writable != nullptr ? (*writable)() : std::vector{Patch{{0, target.nx}, {0, target.ny}}};
    // StarPU destroys its event only for a copy that it has had to wait for.
    int status = patches.empty() && event != nullptr ? -EAGAIN : 0;
    for (const Patch& patch : patches) {
        const auto lines = [&](const starpu_matrix_interface& in, unsigned node) {
            const std::size_t corner = patch.rows.begin + patch.cols.begin * in.ld;
            const std::size_t pitch = std::size_t{in.ld} + (patch.slanted ? 1 : 0);
            return MemoryNodes::Lines{node, in.ptr + corner * in.elemsize, pitch * in.elemsize};
        };
        if (nodes.copy(lines(source, from_node), lines(target, to_node),
                       patch.rows.size() * source.elemsize, patch.cols.size(), event) != 0)
            status = -EAGAIN;
    }
    return status;
}

/// StarPU's matrix interface on Inlay's pools. StarPU's own cache reuses a buffer only for an
/// equal size, and every step of LU has a new one.
template <Buffer::Life Life>
starpu_data_interface_ops* pooled_interface() {
    static starpu_data_interface_ops ops = [] {
        starpu_data_interface_ops pooled = starpu_interface_matrix_ops;
        pooled.allocate_data_on_node = allocate_from_pool<Life>;
        pooled.free_data_on_node = return_to_pool;
        pooled.dontcache = 1;
        pooled.interface_size = sizeof(PooledMatrix);
        pooled.unregister_data_handle = [](starpu_data_handle_t handle) {
            if (const PooledMatrix* const home = home_of(handle)) delete home->writable;
        };
        static starpu_data_copy_methods methods{};
        methods.any_to_any = copy_and_record;
        pooled.copy_methods = &methods;
        return pooled;
    }();
    return &ops;
}

starpu_data_handle_t register_matrix(Shape shape, std::size_t entry_bytes, Home home, int node,
                                     starpu_data_interface_ops* ops) {
    starpu_matrix_interface matrix{};
    matrix.id = STARPU_MATRIX_INTERFACE_ID;
    matrix.ptr = matrix.dev_handle = reinterpret_cast<std::uintptr_t>(home.data);
    matrix.nx = narrow(shape.rows);
    matrix.ny = narrow(shape.cols);
    matrix.ld = narrow(home.ld);
    matrix.elemsize = entry_bytes;
    matrix.allocsize = std::size_t(shape.rows * shape.cols) * entry_bytes;
    starpu_data_handle_t handle = nullptr;
    starpu_data_register(&handle, node, &matrix, ops);
    return handle;
}

}  // namespace

std::size_t Buffer::bytes_for(Shape shape, std::size_t entry_bytes) {
    return std::size_t(padded_rows(shape.rows, entry_bytes) * shape.cols) * entry_bytes;
}

Buffer::Buffer(Shape shape, std::size_t entry_bytes, int preferred_gpu,
               std::function<void()> on_release)
    : shape_(shape),
      entry_bytes_(entry_bytes),
      bytes_(bytes_for(shape, entry_bytes)),
      preferred_gpu_(preferred_gpu),
      on_release_(std::move(on_release)) {}

Buffer::Buffer(Shape shape, std::size_t entry_bytes, Life life, int preferred_gpu,
               std::function<void()> on_release)
    : Buffer(shape, entry_bytes, preferred_gpu, {}) {
    const Index ld = padded_rows(shape.rows, entry_bytes);
    if (const MemoryNodes& nodes = MemoryNodes::current(); nodes.gpu_count() == 0) {
        MemoryPool& pool = nodes.pool(no_gpu);
        own_memory_ = life == Life::lasting ? pool.allocate_lasting(bytes_) : pool.allocate(bytes_);
        if (own_memory_ == nullptr)
            fail(Fault::out_of_memory, "there is no room for {} of workspace",
                 format_bytes(double(bytes_)));
    }
    handle_ = register_matrix({ld, shape.cols}, entry_bytes, {own_memory_, ld},
                              own_memory_ != nullptr ? STARPU_MAIN_RAM : -1,
                              life == Life::lasting ? pooled_interface<Life::lasting>()
                                                    : pooled_interface<Life::temporary>());
    MemoryNodes::current().note_made(*this);
    on_release_ = std::move(on_release);  // only now, as a failure above runs the destructor
}

Buffer::Buffer(Shape shape, std::size_t entry_bytes, Home home, int preferred_gpu,
               std::function<void()> on_release)
    : shape_(shape),
      entry_bytes_(entry_bytes),
      bytes_(std::size_t(shape.rows * shape.cols) * entry_bytes),
      preferred_gpu_(home.gpu == no_gpu || home.lent ? preferred_gpu : home.gpu),
      home_(home.gpu),
      written_(true),
      on_release_(std::move(on_release)) {
    if (home.untracked) {
        untracked_ = {static_cast<std::byte*>(home.data), shape.rows, shape.cols, home.ld};
        return;
    }
    handle_ =
        register_matrix(shape, entry_bytes, home, int(MemoryNodes::current().node_of(home.gpu)),
                        pooled_interface<Life::temporary>());
    MemoryNodes::current().note_made(*this);
}

Buffer::~Buffer() {
    if (handle_ != nullptr) unregister();
    if (on_release_) on_release_();
}

void Buffer::unregister() {
    MemoryNodes& nodes = MemoryNodes::current();
    nodes.note_destroyed(*this);
    for (int gpu = 0; nodes.recorder().recording() && gpu < nodes.gpu_count(); ++gpu) {
        if (gpu == home_ || !has_room_on(gpu)) continue;
        const void* const copy = starpu_data_get_interface_on_node(handle_, nodes.node_of(gpu));
        nodes.recorder().note_discarded(gpu,
                                        static_cast<const starpu_matrix_interface*>(copy)->ptr);
    }
    starpu_data_unregister_submit(handle_);
    if (own_memory_ != nullptr) nodes.pool(no_gpu).release(own_memory_);
}

bool Buffer::valid_in(sched::Memory memory) const {
    int valid = 0;
    starpu_data_query_status(handle_, node_named(memory), nullptr, &valid, nullptr);
    return valid != 0;
}

bool Buffer::on_its_way_to(sched::Memory memory) const {
    int requested = 0;
    starpu_data_query_status(handle_, node_named(memory), nullptr, nullptr, &requested);
    return requested != 0;
}

bool Buffer::has_room_on(sched::Memory memory) const {
    int allocated = 0;
    starpu_data_query_status(handle_, node_named(memory), &allocated, nullptr, nullptr);
    return allocated != 0;
}

bool Buffer::can_leave(int gpu) const {
    return has_room_on(gpu) && starpu_data_can_evict(handle_, node_named(gpu), STARPU_FETCH) != 0;
}

void Buffer::await_prefetches() const {
    // A copy that was meant for a core reads the caller's memory on the GPU.
    while (at_home_on_gpu() && on_its_way_to(sched::host)) std::this_thread::yield();
    for (int gpu = 0; gpu < MemoryNodes::current().gpu_count(); ++gpu) {
        while (on_its_way_to(gpu)) std::this_thread::yield();
    }
}

bool Buffer::evict_from(int gpu) const {
    return starpu_data_evict_from_node(handle_, node_named(gpu)) == 0;
}

void Buffer::evict_from_gpus() {
    for (int gpu = 0; gpu < MemoryNodes::current().gpu_count(); ++gpu) evict_from(gpu);
}

void Buffer::limit_copies_home(FindPatches patches) const {
    if (MemoryNodes::current().gpu_count() > 0)
        home_of(handle_)->writable = new FindPatches(std::move(patches));
}

bool Buffer::covered_by(const Window& window) const {
    return window.rows.size() * window.cols.size() == shape_.rows * shape_.cols;
}

Mode Buffer::note_access(Mode mode, const Window& window) {
    if (mode == Mode::read) return mode;
    if (!loading_) modified_ = true;
    const bool fresh = !std::exchange(written_, true);
    return fresh || (mode == Mode::write && covered_by(window)) ? Mode::write : Mode::readwrite;
}

void Buffer::prepare_for(Mode mode, const Window& window) {
    // A write-back and a later call may both read a loaded buffer, so neither writes the flag.
    if (!staged() || loaded_) return;
    loaded_ = true;
    if (mode == Mode::write && covered_by(window)) return;
    loading_ = true;
    stage_.load();
    loading_ = false;
}

void Buffer::unload() {
    if (take_modified()) stage_.store();
    starpu_data_invalidate_submit(handle_);
    loaded_ = written_ = false;
}

}  // namespace inlay
