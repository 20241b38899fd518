#include "runtime/graph/emulation.hpp"

#include <algorithm>

#include "runtime/starpu/engine.hpp"

namespace inlay {

bool Emulation::is_possible(const Engine& engine) {
    const auto emulates = [](const Resources::Gpu& used) { return used.device.emulates; };
    return engine.gpu_count() > 0 && std::ranges::all_of(engine.resources().gpus, emulates);
}

std::shared_ptr<Emulation> Emulation::on(Engine& engine, double spoken_for) {
    if (!is_possible(engine)) {
        if (!engine.emulated.told_of_native.test_and_set())
            engine.options().notify(
                "emulation needs GPUs of compute capability 9.0, so products are native");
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

double Emulation::seconds(const char* codelet, const Cost& cost) const {
    return engine_.gpu_model().seconds(codelet, cost);
}

void Emulation::note_flops(double flops) {
    flops_ += flops;
    engine_.emulated.flops += flops;
}

}  // namespace inlay
