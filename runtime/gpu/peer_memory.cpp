#include "runtime/gpu/peer_memory.hpp"

#include <cstring>
#include <random>

#include "runtime/gpu/cuda_stream.hpp"

namespace inlay::gpu {
namespace {

/// What `release` says is of no use to anyone.
std::shared_ptr<std::byte> owned_on(int device, void* memory, cudaError_t (*release)(void*)) {
    return {static_cast<std::byte*>(memory), [device, release](std::byte* unused) {
                succeeds_on(device, [&] { return release(unused); });
            }};
}

std::shared_ptr<std::byte> allocate_on(int device, std::size_t bytes) {
    void* memory = nullptr;
    on_device(device, [&] { check(cudaMalloc(&memory, bytes), "allocating GPU memory"); });
    return owned_on(device, memory, cudaFree);
}

std::vector<std::uint64_t> pattern_of(int seed) {
    std::vector<std::uint64_t> words(pattern_bytes / sizeof(std::uint64_t));
    std::ranges::generate(words, std::mt19937_64(seed));
    return words;
}

/// While the result lasts, the device reaches its peer's memory if it can. StarPU takes a link to
/// be direct only if it is the one to enable that.
std::shared_ptr<void> peer_access(int device, int peer) {
    if (!succeeds_on(device, [&] { return cudaDeviceEnablePeerAccess(peer, 0); })) return nullptr;
    return {nullptr, [device, peer](void* /*nothing*/) {
                succeeds_on(device, [&] { return cudaDeviceDisablePeerAccess(peer); });
            }};
}

}  // namespace

Exported export_memory(const Device& device, std::size_t bytes) {
    const std::shared_ptr<std::byte> memory = allocate_on(device.id, bytes);
    cudaIpcMemHandle_t handle{};
    on_device(device.id,
              [&] { check(cudaIpcGetMemHandle(&handle, memory.get()), "sharing GPU memory"); });
    return {memory, {reinterpret_cast<const char*>(&handle), sizeof handle}};
}

std::shared_ptr<std::byte> import_memory(const Device& device, const std::string& handle) {
    cudaIpcMemHandle_t theirs{};
    std::memcpy(&theirs, handle.data(), sizeof theirs);
    void* memory = nullptr;
    on_device(device.id, [&] {
        check(cudaIpcOpenMemHandle(&memory, theirs, cudaIpcMemLazyEnablePeerAccess),
              "mapping another rank's GPU memory");
    });
    return owned_on(device.id, memory, cudaIpcCloseMemHandle);
}

Copier make_copier(const Device& device) {
    const int id = device.id;
    std::shared_ptr<CUstream_st> stream;
    on_device(id, [&] {
        stream.reset(make_stream(/*urgent=*/true), [id](cudaStream_t unused) {
            succeeds_on(id, [&] { return cudaStreamDestroy(unused); });
        });
    });
    return {[id, stream](std::byte* to, const std::byte* from, std::size_t bytes) {
                check(cudaSetDevice(id), "selecting a GPU");
                check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream.get()),
                      "copying a message");
            },
            [stream] { check(cudaStreamSynchronize(stream.get()), "copying a message"); }};
}

void write_pattern(const Device& device, std::byte* memory, int seed) {
    const std::vector<std::uint64_t> pattern = pattern_of(seed);
    on_device(device.id, [&] {
        const Copier copier = make_copier(device);
        copier.start(memory, reinterpret_cast<const std::byte*>(pattern.data()), pattern_bytes);
        copier.await();
    });
}

bool pattern_arrives(const Device& device, const std::byte* from, int seed) {
    const std::vector<std::uint64_t> pattern = pattern_of(seed);
    std::vector<std::uint64_t> arrived(pattern.size());
    on_device(device.id, [&] {
        const std::shared_ptr<std::byte> own = allocate_on(device.id, pattern_bytes);
        auto* const on_host = reinterpret_cast<std::byte*>(arrived.data());
        const Copier copier = make_copier(device);
        copier.start(own.get(), on_host, pattern_bytes);  // an earlier check may have left it there
        copier.start(own.get(), from, pattern_bytes);
        copier.start(on_host, own.get(), pattern_bytes);
        copier.await();
    });
    return arrived == pattern;
}

LinkRates measure_links(const std::vector<Device>& devices) {
    constexpr std::size_t bytes = 32 << 20;
    void* pinned = nullptr;
    on_device(devices.front().id, [&] {
        check(cudaHostAlloc(&pinned, bytes, cudaHostAllocPortable), "allocating pinned memory");
    });
    std::vector memories{owned_on(devices.front().id, pinned, cudaFreeHost)};
    for (const Device& device : devices) memories.push_back(allocate_on(device.id, bytes));

    const auto pattern_crosses = [&](std::size_t from, std::size_t to) {
        write_pattern(devices[from - 1], memories[from].get(), int(from));
        return pattern_arrives(devices[to - 1], memories[from].get(), int(from));
    };
    LinkRates rates(memories.size(), std::vector(memories.size(), 0.0));
    for (std::size_t to = 1; to < memories.size(); ++to) {
        const int id = devices[to - 1].id;
        on_device(id, [&] {
            const Copier copier = make_copier(devices[to - 1]);
            const auto time_link = [&](std::size_t from) {
                rates[from][to] = rates[to][from] =
                    copier.rate(memories[to].get(), memories[from].get(), bytes);
            };
            time_link(0);
            for (std::size_t from = 1; from < to; ++from) {
                const auto there = peer_access(id, devices[from - 1].id);
                const auto back = peer_access(devices[from - 1].id, id);
                if (pattern_crosses(from, to) && pattern_crosses(to, from)) time_link(from);
            }
        });
    }
    return rates;
}

}  // namespace inlay::gpu
