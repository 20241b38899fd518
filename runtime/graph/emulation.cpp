#include "runtime/graph/emulation.hpp"

#include <algorithm>

#include "runtime/starpu/engine.hpp"

namespace inlay {

Emulation::Emulation(Engine& engine, double room) : engine_(engine), room_(room) {
    const auto is_hopper = [](const Resources::Gpu& used) { return used.device.is_hopper; };
    if (!engine.options().portable_emulation &&
        std::ranges::all_of(engine.resources().gpus, is_hopper))
        paths_.push_back(EmulationPath::hopper);
}

// Tensor cores take bytes at least twice as fast as FP16. That rate is measured, and may come out
// low while another process uses the card.
double Emulation::bytes_over_fp64(EmulationPath path) const {
    constexpr double on_h100 = 26;
    const DeviceRates& rates = engine_.gpu_model().rates();
    return std::max(2 * rates.fp16 / rates.fp64, path == EmulationPath::hopper ? on_h100 : 0);
}

std::shared_ptr<Emulation> Emulation::on(Engine& engine, double spoken_for) {
    if (engine.gpu_count() == 0) {
        if (!engine.emulated.told_of_native.test_and_set())
            engine.options().notify("emulation needs a GPU, so products are native");
        return nullptr;
    }
    engine.memory().refresh_gpu_memory();
    std::size_t used = 0;
    for (int gpu = 0; gpu < engine.gpu_count(); ++gpu)
        used = std::max(used, engine.pool(gpu).usage().used);
    constexpr double beside_gaps = 0.8;
    const double left = double(engine.least_gpu_memory()) - double(used) - spoken_for;
    return std::make_shared<Emulation>(engine, beside_gaps * std::max(0.0, left));
}

std::shared_ptr<void> Emulation::borrow(int device, std::size_t bytes) {
    const auto& gpus = engine_.resources().gpus;
    const auto has_it = [&](const Resources::Gpu& used) { return used.device.id == device; };
    const int gpu = int(std::ranges::find_if(gpus, has_it) - gpus.begin());
    const bool fits = double(borrowed_.at(gpu) += bytes) <= room_;
    void* const data = fits ? engine_.pool(gpu).allocate(bytes) : nullptr;
    if (data == nullptr) {
        borrowed_[gpu] -= bytes;
        return nullptr;
    }
    return {data, [self = shared_from_this(), gpu, bytes](void* taken) {
                self->engine_.pool(gpu).release(taken);
                self->borrowed_[gpu] -= bytes;
            }};
}

// A model that has seen only small native products may expect large ones to outrun the card. No
// emulated one would then be tried.
double Emulation::seconds(const char* codelet, const Cost& cost) const {
    DeviceModel& model = engine_.gpu_model();
    const auto [start, steps, arithmetic, traffic] = roofline_terms(model.rates(), cost);
    return std::max(model.seconds(codelet, cost), arithmetic);
}

void Emulation::note_flops(double flops) {
    flops_ += flops;
    engine_.emulated.flops += flops;
}

}  // namespace inlay
