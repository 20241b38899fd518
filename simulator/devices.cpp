// The resources, models and GPUs of a simulated node. No body runs, so memory is only addresses.

#include "runtime/base/error.hpp"
#include "runtime/starpu/engine.hpp"
#include "runtime/starpu/instance.hpp"
#include "simulator/node.hpp"

namespace inlay {
namespace {

[[noreturn]] void not_simulated() {
    fail(Fault::device, "that is not simulated");
}

std::unique_ptr<DeviceModel> sped_up(const std::string& name, double factor) {
    std::unique_ptr<DeviceModel> model = ModelStore::open(name);
    DeviceRates rates = model->rates();
    for (double* rate : {&rates.fp64, &rates.fp32, &rates.fp16, &rates.bandwidth}) *rate *= factor;
    model->set_rates(rates);
    return model;
}

}  // namespace

simulator::Node& simulator::node() {
    static Node described;
    return described;
}

void simulator::note_copy(int from, int to, double bytes) {
    const MemoryNodes& nodes = MemoryNodes::current();
    const auto gpu_of = [](int memory) { return memory == 0 ? no_gpu : memory - 1; };
    nodes.recorder().note_copy(gpu_of(from), gpu_of(to), std::size_t(bytes),
                               bytes / node().rate_between(from, to, nodes.bus_rate()));
}

Resources claim_resources(const ResourceRequest& /*request*/, WorkerLimits /*limits*/,
                          const Topology& /*topology*/, const Communicator& /*ranks*/) {
    const simulator::Node& node = simulator::node();
    require(node.cpus + node.gpus > 0, "there is nothing to compute on: 0 CPU workers and no GPU");
    Resources resources;
    resources.cores.cpu_workers.resize(node.cpus);
    resources.cores.gpu_threads.resize(node.gpus);
    for (int gpu = 0; gpu < node.gpus; ++gpu)
        resources.gpus.push_back({{gpu, {}, {}, {}, {}}, node.gpu_memory});
    return resources;
}

Resources StarpuInstance::of_host(const ResourceRequest& /*request*/,
                                  const Topology& /*topology*/) {
    not_simulated();
}

std::vector<std::unique_ptr<DeviceModel>> load_models(const Resources& resources,
                                                      const ModelStore& /*store*/,
                                                      const Notify& /*notify*/) {
    std::vector<std::unique_ptr<DeviceModel>> models;
    models.push_back(sped_up(simulator::node().core_model, simulator::node().core_speed));
    if (!resources.gpus.empty())
        models.push_back(sped_up(simulator::node().gpu_model, simulator::node().gpu_speed));
    return models;
}

// NOLINTBEGIN(misc-unused-parameters,readability-named-parameter)
Messages::Messages(Communicator, Recorder& recorder) : recorder_(recorder) {}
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

MemoryPool::Source memory_source(const Device& /*device*/) {
    const auto allocate = [next = std::uintptr_t{1} << 20](std::size_t bytes) mutable {
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        return reinterpret_cast<void*>(std::exchange(next, next + bytes));
    };
    return {allocate, [](void* /*data*/, std::size_t /*bytes*/) {}};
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
void clear(Stream&, void*, std::size_t, std::size_t, std::size_t) {
    not_simulated();
}
void end_task(Stream&) {
    not_simulated();
}

}  // namespace gpu
// NOLINTEND(misc-unused-parameters,readability-named-parameter)
}  // namespace inlay
