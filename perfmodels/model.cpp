#include "perfmodels/model.hpp"

#include <algorithm>

namespace inlay {
namespace {

constexpr double shortest_sample = 200e-6;  // below it, timer and wake-up noise dominate
constexpr double memory = 0.98;             // a sample's weight halves after about 35 more
constexpr double widest_factor = 8;         // beyond it: a first call's set-up, or a stalled host
constexpr double samples_to_trust = 4;

}  // namespace

double roofline_seconds(const DeviceRates& rates, const Cost& cost) {
    const double gemm_rate = cost.real_bytes == 8   ? rates.fp64
                             : cost.real_bytes == 4 ? rates.fp32
                                                    : rates.fp16;
    return rates.task_latency + cost.steps * rates.step_latency +
           cost.flops / (gemm_rate * cost.efficiency) + cost.bytes / rates.bandwidth;
}

void Correction::observe(double measured, double roofline) {
    if (roofline < shortest_sample || measured > widest_factor * roofline) return;
    const std::scoped_lock lock(mutex_);
    sums_ = {memory * sums_.measured + measured, memory * sums_.roofline + roofline,
             sums_.samples + 1};
    publish();
}

Correction::Sums Correction::sums() const {
    const std::scoped_lock lock(mutex_);
    return sums_;
}

void Correction::restore(const Sums& sums) {
    const std::scoped_lock lock(mutex_);
    sums_ = sums;
    publish();
}

void Correction::publish() {
    if (sums_.samples < samples_to_trust || sums_.roofline <= 0) return;
    factor_ = std::clamp(sums_.measured / sums_.roofline, 1 / widest_factor, widest_factor);
}

Correction& DeviceModel::correction(const std::string& codelet) {
    const std::scoped_lock lock(mutex_);
    return corrections_[codelet];
}

std::map<std::string, Correction::Sums> DeviceModel::learned() const {
    const std::scoped_lock lock(mutex_);
    std::map<std::string, Correction::Sums> all;
    for (const auto& [codelet, correction] : corrections_) {
        if (const auto sums = correction.sums(); sums.samples > 0) all[codelet] = sums;
    }
    return all;
}

}  // namespace inlay
