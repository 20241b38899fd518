#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <string>

namespace inlay {

/// What one core, or one whole GPU, sustains: flop/s in a large GEMM, bytes/s and seconds.
struct DeviceRates {
    double fp64 = 0;
    double fp32 = 0;
    double fp16 = 0;
    double bandwidth = 0;
    double task_latency = 0;
    double step_latency = 0;
};

/// What a task asks of a device.
struct Cost {
    double flops = 0;
    double bytes = 0;       ///< Memory traffic that the arithmetic does not hide.
    double steps = 0;       ///< Stages that follow one another, such as a panel's columns.
    double efficiency = 1;  ///< The share of GEMM's rate that its flops reach.
    int real_bytes = 8;     ///< The size of its real type, which selects that rate.
};

/// Needs no measurement of the codelet, so the first task on a new machine is placed well.
double roofline_seconds(const DeviceRates& rates, const Cost& cost);

/// How one codelet's measured times compare with the roofline. Older samples fade.
class Correction {
public:
    struct Sums {
        double measured = 0;
        double roofline = 0;
        double samples = 0;
    };

    [[nodiscard]] double factor() const { return factor_.load(std::memory_order_relaxed); }
    void observe(double measured, double roofline);

    [[nodiscard]] Sums sums() const;
    void restore(const Sums& sums);

private:
    void publish();

    mutable std::mutex mutex_;
    Sums sums_;
    std::atomic<double> factor_ = 1;
};

/// The models of all codelets on one kind of device.
class DeviceModel {
public:
    /// `identity` names the hardware and its libraries; equal devices share their models.
    DeviceModel(std::string identity, DeviceRates rates)
        : identity_(std::move(identity)), rates_(rates) {}

    [[nodiscard]] const std::string& identity() const { return identity_; }
    [[nodiscard]] const DeviceRates& rates() const { return rates_; }

    /// The reference stays valid as long as the model.
    Correction& correction(const std::string& codelet);
    [[nodiscard]] std::map<std::string, Correction::Sums> learned() const;

private:
    std::string identity_;
    DeviceRates rates_;
    mutable std::mutex mutex_;
    std::map<std::string, Correction> corrections_;
};

}  // namespace inlay
