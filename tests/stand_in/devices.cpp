#include "tests/stand_in/devices.hpp"

#include <cstring>

namespace inlay::test::stand_in {
namespace {

struct State {
    std::mutex mutex;
    Machine machine{.gpus = number_in_environment("INLAY_TEST_GPUS", 1)};
    Record record;
    std::set<std::pair<int, int>> peers;  ///< The first may reach the second.
};

State& the_state() {
    static State& only = *new State;
    return only;
}

auto with_state(const auto& use) {
    State& state = the_state();
    const std::scoped_lock lock(state.mutex);
    return use(state);
}

}  // namespace

void install(const Machine& machine) {
    with_state([&](State& state) {
        state.machine = machine;
        state.record = {};
        state.peers.clear();
        for (int gpu = 0; gpu < machine.gpus; ++gpu)
            state.record.peak_held[gpu] = state.record.held[gpu] = ledger().held_on(gpu);
    });
}

Machine machine() {
    return with_state([](State& state) { return state.machine; });
}

Record record() {
    return with_state([](State& state) { return state.record; });
}

void note(const std::function<void(Record&)>& change) {
    with_state([&](State& state) { change(state.record); });
}

cudaError_t needs_context() {
    note([](Record& record) { record.with_context.insert(current_gpu); });
    return cudaSuccess;
}

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
extern "C" {

cudaError_t cudaGetLastError() {
    return cudaSuccess;
}
cudaError_t cudaGetDeviceCount(int* count) {
    *count = std::min(machine().gpus, most_gpus);
    return *count > 0 ? cudaSuccess : cudaErrorNoDevice;
}
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int gpu) {
    *properties = {};
    std::strcpy(properties->name, "Stand-in");
    properties->uuid.bytes[0] = char(gpu);
    properties->major = machine().compute_capability;
    properties->totalGlobalMem = gpu_memory;
    properties->concurrentKernels = 1;
    return cudaSuccess;
}
cudaError_t cudaDeviceGetPCIBusId(char*, int, int) {
    return cudaSuccess;
}
cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr which, int) {
    const std::map<cudaDeviceAttr, int> values{
        {cudaDevAttrComputeMode, cudaComputeModeDefault},
        {cudaDevAttrComputeCapabilityMajor, machine().compute_capability},
        {cudaDevAttrClockRate, 1000000},
        {cudaDevAttrMemoryClockRate, 1000000},
        {cudaDevAttrGlobalMemoryBusWidth, 4096},
        {cudaDevAttrConcurrentManagedAccess, int(machine().cores_share_managed_memory)}};
    *value = values.contains(which) ? values.at(which) : 8;
    return cudaSuccess;
}
cudaError_t cudaGetDevice(int* gpu) {
    *gpu = current_gpu;
    return cudaSuccess;
}
cudaError_t cudaSetDevice(int gpu) {
    if (gpu < 0 || gpu >= machine().gpus) return cudaErrorInvalidDevice;
    current_gpu = gpu;
    return needs_context();
}
cudaError_t cudaDeviceReset() {
    misuse("GPU %d is reset under the program", current_gpu);
}
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes*, const void*) {
    return machine().without_kernels.contains(current_gpu) ? cudaErrorUnsupportedPtxVersion
                                                           : needs_context();
}
cudaError_t cudaDeviceCanAccessPeer(int* can, int gpu, int peer) {
    *can = int(gpu != peer);
    return cudaSuccess;
}
cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned) {
    const auto add = [&](State& state) { return state.peers.emplace(current_gpu, peer).second; };
    return with_state(add) ? needs_context() : cudaErrorPeerAccessAlreadyEnabled;
}
cudaError_t cudaDeviceDisablePeerAccess(int peer) {
    const auto remove = [&](State& state) { return state.peers.erase({current_gpu, peer}) > 0; };
    return with_state(remove) ? needs_context() : cudaErrorPeerAccessNotEnabled;
}
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)

}  // namespace inlay::test::stand_in
