// The resources, models and GPUs of a simulated node. No body runs, so memory is only addresses.

#include "runtime/base/error.hpp"
#include "runtime/starpu/engine.hpp"
#include "runtime/starpu/gpu_messages.hpp"
#include "runtime/starpu/instance.hpp"
#include "simulator/node.hpp"

namespace inlay {
namespace {

[[noreturn]] void not_simulated() {
    fail(Fault::device, "that is not simulated");
}

MemoryPool::Source addresses_from(std::uintptr_t next) {
    const auto allocate = [next](std::size_t bytes) mutable {
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        return reinterpret_cast<void*>(std::exchange(next, next + bytes));
    };
    return {allocate, [](void* /*data*/, std::size_t /*bytes*/) {}};
}

std::unique_ptr<DeviceModel> sped_up(const std::string& name, double factor) {
    std::unique_ptr<DeviceModel> model = ModelStore::open(name);
    DeviceRates rates = model->rates();
    for (double* rate : {&rates.fp64, &rates.fp32, &rates.fp16, &rates.bandwidth}) *rate *= factor;
    model->set_rates(rates);
    return model;
}

}  // namespace

driver::MachineDescription& simulator::node() {
    static driver::MachineDescription described;
    return described;
}

Resources claim_resources(const ResourceRequest& /*request*/, WorkerLimits /*limits*/,
                          const Topology& /*topology*/, const Communicator& /*ranks*/) {
    const driver::MachineDescription& node = simulator::node();
    require(node.cores.count > 0 || !node.gpus.empty(),
            "there is nothing to compute on: 0 CPU workers and no GPU");
    Resources resources;
    resources.cores.cpu_workers.resize(node.cores.count);
    resources.cores.gpu_threads.resize(node.gpus.size());
    for (int gpu = 0; gpu < std::ssize(node.gpus); ++gpu)
        resources.gpus.push_back({{gpu, {}, {}, {}, {}}, node.gpus[gpu].memory});
    return resources;
}

Resources StarpuInstance::of_application(const ResourceRequest& /*request*/,
                                         const Topology& /*topology*/) {
    not_simulated();
}

std::vector<std::unique_ptr<DeviceModel>> load_models(const Resources& /*resources*/,
                                                      const ModelStore& /*store*/,
                                                      const Notify& /*notify*/) {
    std::vector<std::unique_ptr<DeviceModel>> models;
    const driver::MachineDescription& node = simulator::node();
    models.push_back(sped_up(node.cores.model, node.cores.speed));
    const bool alike = std::ranges::all_of(node.gpus, [&](const auto& gpu) {
        return gpu.model == node.gpus.front().model && gpu.speed == node.gpus.front().speed;
    });
    for (const auto& gpu : node.gpus) {
        models.push_back(sped_up(gpu.model, gpu.speed));
        if (alike) break;
    }
    return models;
}

// NOLINTBEGIN(misc-unused-parameters,readability-named-parameter)
bool StarpuInstance::mpi_takes_gpu_buffers() {
    not_simulated();
}
std::string find_lossy_link(const Communicator&, const std::vector<gpu::Device>&) {
    not_simulated();
}
Messages::Messages(Communicator, Recorder& recorder, const gpu::Device*, std::size_t)
    : recorder_(recorder) {}
bool Messages::link_gpus(std::span<const int>) const {
    not_simulated();
}
double Messages::bandwidth_between_gpus() const {
    return 0;
}
Messages::~Messages() = default;
void Messages::put_behind_gate(starpu_task&, const Team&, const std::shared_ptr<Sequence>&) {
    not_simulated();
}
void Messages::hold_back(const Buffer&, const Buffer&) {
    not_simulated();
}
void Messages::send(Operand, int, int, std::shared_ptr<Sequence>) {
    not_simulated();
}
void Messages::receive(Operand, int, int, std::shared_ptr<Sequence>) {
    not_simulated();
}

namespace gpu {

MemoryPool::Source memory_source(const Device&) {
    return addresses_from(std::uintptr_t{1} << 20);
}
MemoryPool::Source mapped_memory_source(const Device&) {
    return addresses_from(std::uintptr_t{1} << 62);
}

std::size_t open(const Device&) {
    not_simulated();
}
bool pin(void*, std::size_t) {
    not_simulated();
}
void unpin(void*) {
    not_simulated();
}
StreamPtr make_worker_stream(void*, bool) {
    not_simulated();
}
Stamp stamp(Stream&) {
    not_simulated();
}
void copy_lines(Stream&, void*, std::size_t, const void*, std::size_t, std::size_t, std::size_t) {
    not_simulated();
}
void wait_for(Stream&) {
    not_simulated();
}
void clear(Stream&, void*, std::size_t, std::size_t, std::size_t) {
    not_simulated();
}
void end_task(Stream&) {
    not_simulated();
}

}  // namespace gpu
// NOLINTEND(misc-unused-parameters,readability-named-parameter)
}  // namespace inlay
