// Nine GPUs, as far as these stand-ins for CUDA's functions go. They note which devices get a
// context.

#include <cuda_runtime_api.h>
#include <gmock/gmock.h>

#include <set>

#include "runtime/gpu/gpu.hpp"

namespace {

thread_local int current = 0;
std::set<int> with_context;
std::multiset<int> marked;
std::multiset<int> awaited;

cudaError_t needs_context() {
    with_context.insert(current);
    return cudaSuccess;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
extern "C" {
cudaError_t cudaGetDeviceCount(int* count) {
    return *count = 9, cudaSuccess;
}
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* /*properties*/, int /*device*/) {
    return cudaSuccess;
}
cudaError_t cudaDeviceGetPCIBusId(char* /*address*/, int /*size*/, int /*device*/) {
    return cudaSuccess;
}
cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr /*which*/, int /*device*/) {
    return *value = 9, cudaSuccess;
}
cudaError_t cudaGetDevice(int* device) {
    return *device = current, cudaSuccess;
}
cudaError_t cudaSetDevice(int device) {
    return current = device, needs_context();
}
cudaError_t cudaMemGetInfo(size_t* /*free*/, size_t* /*total*/) {
    return needs_context();
}
cudaError_t cudaMalloc(void** /*data*/, size_t /*bytes*/) {
    return needs_context();
}
cudaError_t cudaFree(void* /*data*/) {
    return needs_context();
}
cudaError_t cudaHostRegister(void* /*data*/, size_t /*bytes*/, unsigned /*flags*/) {
    return needs_context();
}
cudaError_t cudaHostUnregister(void* /*data*/) {
    return needs_context();
}
cudaError_t cudaStreamQuery(cudaStream_t /*stream*/) {
    return needs_context(), cudaErrorNotReady;
}
cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned /*flags*/) {
    return *event = reinterpret_cast<cudaEvent_t>(&marked), needs_context();
}
cudaError_t cudaEventRecord(cudaEvent_t /*event*/, cudaStream_t /*stream*/) {
    return marked.insert(current), needs_context();
}
cudaError_t cudaEventSynchronize(cudaEvent_t /*event*/) {
    return awaited.insert(current), needs_context();
}
cudaError_t cudaEventDestroy(cudaEvent_t /*event*/) {
    return needs_context();
}
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)

namespace inlay::test {
namespace {

using testing::ElementsAre;

TEST(ManyGpus, ThoseThatStarpuHasNoRoomForAreReported) {
    const gpu::Inventory found = gpu::inventory(8);
    EXPECT_EQ(found.devices.size(), 8U);
    EXPECT_THAT(found.problem, testing::ContainsRegex("1 of the 9 visible GPUs cannot be used"));
}

TEST(ManyGpus, ARankOpensOnlyItsOwnAndWaitsForEachOnesDefaultStream) {
    const gpu::Inventory found = gpu::inventory();
    for (const int own : {2, 3}) gpu::open(found.devices[own]);
    const MemoryPool::Source memory = gpu::memory_source(found.devices[3]);
    memory.release(memory.allocate(8), 8);
    double entry = 0;
    EXPECT_TRUE(gpu::pin(&entry, sizeof entry));
    gpu::unpin(&entry);
    gpu::mark(nullptr, {3})();
    EXPECT_THAT(marked, ElementsAre(2, 3));
    EXPECT_THAT(awaited, ElementsAre(2, 3));
    EXPECT_THAT(with_context, ElementsAre(2, 3));
    EXPECT_EQ(current, 0);
}

}  // namespace
}  // namespace inlay::test
