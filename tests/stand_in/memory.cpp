// Each GPU's pages have a protection key of their own, which a thread holds only while it runs that
// GPU's work. Freed pages stay unreadable, and their addresses are never given out again.

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <string>

#include "tests/stand_in/devices.hpp"
#include "tests/stand_in/handle_lock.hpp"

namespace inlay::test::stand_in {
namespace {

constexpr int managed = most_gpus;  // the place of its key
constexpr int read_write = PROT_READ | PROT_WRITE;
constexpr int unbacked = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

/// They are -1 where the processor has none.
const std::array<int, most_gpus + 1> keys = [] {
    std::array<int, most_gpus + 1> made{};
    for (int& key : made) key = pkey_alloc(0, PKEY_DISABLE_ACCESS);
    return made;
}();

void with_keys(unsigned places, const std::function<void()>& work) {
    if (!guards_memory()) return work();
    struct Holding {
        std::array<int, keys.size()> before{};
        ~Holding() {
            for (std::size_t place = 0; place < keys.size(); ++place)
                pkey_set(keys[place], before[place]);
        }
    } holding;
    for (std::size_t place = 0; place < keys.size(); ++place) {
        holding.before[place] = pkey_get(keys[place]);
        pkey_set(keys[place], (places >> place & 1) != 0 ? 0 : PKEY_DISABLE_ACCESS);
    }
    work();
}

struct sigaction earlier_handler;

// On return the access faults again, and the earlier handler shows where.
void name_the_fault(int /*signal*/, siginfo_t* fault, void* /*context*/) {
    sigaction(SIGSEGV, &earlier_handler, nullptr);
    const std::optional<Allocation> found = ledger().find(fault->si_addr);
    if (!found) return;
    std::fprintf(stderr, "misuse of a GPU: memory of GPU %d is touched %s\n", found->gpu,
                 found->freed ? "after it has been freed" : "by the host, or by another GPU");
}

[[gnu::constructor]] void watch_for_faults() {
    struct sigaction handler {};
    handler.sa_sigaction = name_the_fault;
    handler.sa_flags = SA_SIGINFO | SA_ONSTACK;
    sigaction(SIGSEGV, &handler, &earlier_handler);
}

void guard(const Allocation& made) {
    const bool closed =
        made.type == cudaMemoryTypeDevice ||
        (made.type == cudaMemoryTypeManaged && !machine().cores_share_managed_memory);
    if (closed && guards_memory()) {
        pkey_mprotect(const_cast<std::byte*>(made.start), made.bytes, read_write,
                      keys[made.type == cudaMemoryTypeDevice ? made.gpu : managed]);
    }
}

cudaError_t allocate(void** data, std::size_t bytes, cudaMemoryType type) {
    *data = nullptr;
    if (bytes == 0) return needs_context();
    const bool on_gpu = type == cudaMemoryTypeDevice;
    if (on_gpu && record().held[current_gpu] + bytes > gpu_memory) return cudaErrorMemoryAllocation;
    void* const start = mmap(nullptr, bytes + getpagesize(), PROT_NONE, unbacked, -1, 0);
    if (start == MAP_FAILED) return cudaErrorMemoryAllocation;  // NOLINT(performance-no-int-to-ptr)
    mprotect(start, bytes, read_write);
    // CUDA clears nothing, so the part that a pool gives out first starts as NaNs.
    constexpr std::size_t poisoned = 256 << 10;
    std::memset(start, 0xff, std::min(bytes, poisoned));
    const Allocation made{static_cast<std::byte*>(start), bytes, type, current_gpu};
    guard(made);
    ledger().enter(made);
    if (on_gpu) {
        note([&](Record& record) {
            std::size_t& peak = record.peak_held[made.gpu];
            peak = std::max(peak, record.held[made.gpu] += bytes);
            ++record.allocations;
        });
    }
    *data = start;
    return needs_context();
}

cudaError_t release(void* data) {
    if (data == nullptr) return needs_context();
    std::optional<Allocation> gone = ledger().find(data);
    if (!gone || gone->freed || gone->start != data) misuse("%p is freed, but not allocated", data);
    synchronize(gone->gpu);
    if (gone->counts_against(gone->gpu))
        note([&](Record& record) { record.held[gone->gpu] -= gone->bytes; });
    gone->freed = true;
    ledger().enter(*gone);
    const void* const closed = mmap(data, gone->bytes, PROT_NONE, unbacked | MAP_FIXED, -1, 0);
    return closed == data ? cudaSuccess : cudaErrorMemoryAllocation;
}

/// What a cudaIpcMemHandle_t holds: a file in memory.
struct Export {
    pid_t process;
    int file;
    int gpu;
    std::size_t bytes;
};
static_assert(sizeof(Export) <= sizeof(cudaIpcMemHandle_t));

}  // namespace

bool guards_memory() {
    return keys.back() >= 0;
}

void with_memory_of(std::initializer_list<int> gpus, const std::function<void()>& work) {
    unsigned places = 1U << managed;
    for (const int gpu : gpus) places |= 1U << gpu;
    under_handle_lock([&] { with_keys(places, work); });
}

void with_all_memory(const std::function<void()>& work) {
    with_keys(~0U, work);
}

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
extern "C" {

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
    *total = gpu_memory;
    *free = gpu_memory - record().held[current_gpu];
    return needs_context();
}
cudaError_t cudaMalloc(void** data, size_t bytes) {
    return allocate(data, bytes, cudaMemoryTypeDevice);
}
cudaError_t cudaMallocManaged(void** data, size_t bytes, unsigned) {
    return allocate(data, bytes, cudaMemoryTypeManaged);
}
cudaError_t cudaHostAlloc(void** data, size_t bytes, unsigned) {
    return allocate(data, bytes, cudaMemoryTypeHost);
}
cudaError_t cudaMallocHost(void** data, size_t bytes) {
    return allocate(data, bytes, cudaMemoryTypeHost);
}
cudaError_t cudaFree(void* data) {
    return release(data);
}
cudaError_t cudaFreeHost(void* data) {
    return release(data);
}
cudaError_t cudaHostRegister(void* data, size_t bytes, unsigned) {
    if (ledger().find(data, bytes)) return cudaErrorHostMemoryAlreadyRegistered;
    ledger().enter({static_cast<std::byte*>(data), bytes, cudaMemoryTypeHost, current_gpu});
    return needs_context();
}
cudaError_t cudaHostUnregister(void* data) {
    return ledger().strike(data) ? needs_context() : cudaErrorHostMemoryNotRegistered;
}
cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* data) {
    *attributes = {};
    if (const auto found = ledger().find(data); found && !found->freed) {
        attributes->type = found->type;
        attributes->device = found->gpu;
    }
    return cudaSuccess;
}

// Its pages move into a file, without their contents: Inlay exports only what is new.
cudaError_t cudaIpcGetMemHandle(cudaIpcMemHandle_t* handle, void* data) {
    const std::optional<Allocation> own = ledger().find(data);
    if (!own || own->start != data) return cudaErrorInvalidValue;
    const Export exported{getpid(), memfd_create("GPU", MFD_CLOEXEC), own->gpu, own->bytes};
    if (ftruncate(exported.file, off_t(own->bytes)) != 0) return cudaErrorMemoryAllocation;
    if (mmap(data, own->bytes, read_write, MAP_SHARED | MAP_FIXED, exported.file, 0) != data)
        return cudaErrorMemoryAllocation;
    guard(*own);
    std::memcpy(handle, &exported, sizeof exported);
    return cudaSuccess;
}
cudaError_t cudaIpcOpenMemHandle(void** data, cudaIpcMemHandle_t handle, unsigned) {
    Export theirs{};
    std::memcpy(&theirs, &handle, sizeof theirs);
    if (theirs.process == getpid()) return cudaErrorDeviceUninitialized;
    const std::string path =
        "/proc/" + std::to_string(theirs.process) + "/fd/" + std::to_string(theirs.file);
    const int file = open(path.c_str(), O_RDWR | O_CLOEXEC);
    if (file < 0) return cudaErrorMapBufferObjectFailed;
    *data = mmap(nullptr, theirs.bytes, read_write, MAP_SHARED, file, 0);
    close(file);
    const Allocation mapped{static_cast<std::byte*>(*data), theirs.bytes, cudaMemoryTypeDevice,
                            theirs.gpu, true};
    guard(mapped);
    ledger().enter(mapped);
    return needs_context();
}
cudaError_t cudaIpcCloseMemHandle(void* data) {
    synchronize(current_gpu);
    return release(data);
}
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)

}  // namespace inlay::test::stand_in
