// StarPU locks and fetches a task's operands in the order of their handles' addresses. From the
// heap, those would depend on all that was allocated before, down to the length of a path. Here
// each handle gets a higher address than the last, so that a simulation repeats.

#include <dlfcn.h>
#include <starpu.h>
#include <sys/mman.h>

#include <cstddef>
#include <utility>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): glibc's own allocator
extern "C" void* __libc_calloc(std::size_t count, std::size_t size);
extern "C" void __libc_free(void* data);
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace {

constexpr std::size_t handle_stride = 32 << 10;
constexpr std::size_t handles_bytes = handle_stride
                                      << 20;  // of addresses; freed ones take no memory

std::byte* handles_begin = nullptr;
std::byte* handles_end = nullptr;
bool next_is_a_handle = false;

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

/// Its first allocation is the handle.
extern "C" void starpu_data_register(starpu_data_handle_t* handle, int home_node, void* interface,
                                     starpu_data_interface_ops* ops) {
    static const auto in_starpu =
        reinterpret_cast<decltype(&starpu_data_register)>(dlsym(RTLD_NEXT, "starpu_data_register"));
    static void* const addresses = mmap(nullptr, handles_bytes, PROT_READ | PROT_WRITE,
                                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (handles_begin == nullptr) handles_begin = handles_end = static_cast<std::byte*>(addresses);
    next_is_a_handle = addresses != MAP_FAILED && handles_end < handles_begin + handles_bytes;
    in_starpu(handle, home_node, interface, ops);
}

extern "C" void* calloc(std::size_t count, std::size_t size) noexcept {
    if (!std::exchange(next_is_a_handle, false) || count * size > handle_stride)
        return __libc_calloc(count, size);
    return std::exchange(handles_end, handles_end + handle_stride);
}

extern "C" void free(void* data) noexcept {
    if (data < handles_begin || data >= handles_end) return __libc_free(data);
    madvise(data, handle_stride, MADV_DONTNEED);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
