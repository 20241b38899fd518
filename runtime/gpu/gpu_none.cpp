#include "runtime/base/error.hpp"
#include "runtime/gpu/gpu.hpp"
#include "runtime/gpu/peer_memory.hpp"

namespace inlay::gpu {
namespace {

constexpr const char* no_support = "this build of Inlay has no CUDA support";

[[noreturn]] void refuse() {
    throw Error(Fault::device, no_support);
}

}  // namespace

Inventory inventory(int /*most*/) {
    return {{}, no_support};
}

std::string library_versions() {
    return "no CUDA";
}

std::size_t open(const Device& /*device*/) {
    refuse();
}

DeviceRates measure(const Device& /*device*/, DeviceRates /*rates*/) {
    refuse();
}

CopyRates measure_copies(const Device& /*device*/) {
    refuse();
}

void make_current(const Device& /*device*/) {}

MemoryPool::Source memory_source(const Device& /*device*/) {
    refuse();
}

MemoryPool::Source mapped_memory_source(const Device& /*device*/) {
    refuse();
}

bool pin(void* /*data*/, std::size_t /*bytes*/) {
    return false;
}

void unpin(void* /*data*/) {}

Address locate(const void* /*data*/) {
    return {};
}
std::function<void()> mark(void* /*callers_stream*/, const std::vector<int>& /*devices*/) {
    refuse();
}
void copy_to_host(void* /*target*/, const void* /*source*/, std::size_t /*bytes*/) {
    refuse();
}

void on_device(int /*device*/, const std::function<void()>& /*work*/) {
    refuse();
}

StreamPtr make_worker_stream(void* /*worker_stream*/, bool /*urgent*/) {
    refuse();
}

CUstream_st* cuda_stream(Stream& /*stream*/) {
    refuse();
}
cublasContext* cublas_handle(Stream& /*stream*/) {
    refuse();
}
Stamp stamp(Stream& /*stream*/) {
    refuse();
}
Milestone milestone(Stream& /*stream*/) {
    refuse();
}
void clear(Stream& /*stream*/, void* /*data*/, std::size_t /*pitch*/, std::size_t /*width*/,
           std::size_t /*lines*/) {
    refuse();
}

void copy_lines(Stream& /*stream*/, void* /*target*/, std::size_t /*target_pitch*/,
                const void* /*source*/, std::size_t /*source_pitch*/, std::size_t /*width*/,
                std::size_t /*lines*/) {
    refuse();
}

void wait_for(Stream& /*stream*/) {
    refuse();
}

void end_task(Stream& /*stream*/) {
    refuse();
}

Exported export_memory(const Device& /*device*/, std::size_t /*bytes*/) {
    refuse();
}
std::shared_ptr<std::byte> import_memory(const Device& /*device*/, const std::string& /*handle*/) {
    refuse();
}
Copier make_copier(const Device& /*device*/) {
    refuse();
}
void write_pattern(const Device& /*device*/, std::byte* /*memory*/, int /*seed*/) {
    refuse();
}
bool pattern_arrives(const Device& /*device*/, const std::byte* /*from*/, int /*seed*/) {
    refuse();
}
LinkRates measure_links(const std::vector<Device>& /*devices*/) {
    refuse();
}

}  // namespace inlay::gpu
