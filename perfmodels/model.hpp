#pragma once

#include <array>
#include <map>
#include <mutex>
#include <string>

#include "inlay/codelet.hpp"

namespace inlay {

/// What one core, or one whole GPU, sustains: flop/s in a large GEMM, bytes/s and seconds.
struct DeviceRates {
    double fp64 = 0;
    double fp32 = 0;
    double fp16 = 0;
    double bandwidth = 0;
    double task_latency = 0;
    double step_latency = 0;
    double bus = 25e9;  ///< A GPU's, to the host.

    [[nodiscard]] double gemm(const Cost& cost) const {
        return cost.real_bytes == 8 ? fp64 : cost.real_bytes == 4 ? fp32 : fp16;
    }
};

/// How wide a GPU's tiles should be beside an H100's, for reals of this size. A product must be
/// deeper to hide its traffic the more flops the card does for each byte.
double width_factor(const DeviceRates& rates, int real_bytes);

/// The roofline's seconds for a task's start, its steps, its arithmetic and its traffic.
using Terms = std::array<double, 4>;
Terms roofline_terms(const DeviceRates& rates, const Cost& cost);
/// Needs no measurement of the codelet, so the first task on a new machine is placed well.
double roofline_seconds(const DeviceRates& rates, const Cost& cost);

/// One codelet on one kind of device: a weight for each term of the roofline, fitted to the
/// relative error of the samples. The weights start at 1, and older samples fade.
class CodeletModel {
public:
    /// No weight or factor is above this.
    static constexpr double largest_weight = 1e6;

    struct NormalEquations {
        std::array<Terms, 4> gram{};
        Terms moments{};
        double samples = 0;  ///< As they have faded.
    };
    struct Fit {
        Terms weights{1, 1, 1, 1};
        /// Factors on the traffic term, for tasks that move 4 KiB, 16 KiB and so on to 1 GiB:
        /// a device's speed depends on which cache holds the operands.
        std::array<double, 10> by_size{1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
        /// Of short tasks and of long ones, which count equally. Real runs time mostly short ones,
        /// and those must not push out what the long ones taught.
        std::array<NormalEquations, 2> by_length{};
        double samples = 0;
        double error = 0;  ///< A running median, relative, of samples before they were fitted.
        double flops = 0;
        double seconds = 0;
    };

    [[nodiscard]] double seconds(const DeviceRates& rates, const Cost& cost) const;
    /// Of those seconds, the ones for its start and its steps.
    [[nodiscard]] double latency(const DeviceRates& rates, const Cost& cost) const;
    /// Leaves out the process's first sample, a stall, and what is faster than the device can be.
    void observe(const DeviceRates& rates, const Cost& cost, double measured);

    [[nodiscard]] Fit fit() const;
    void restore(const Fit& fit);
    /// Keeps its predictions as they are, when GEMM's rate is multiplied by this.
    void follow_rate(double factor);

private:
    mutable std::mutex mutex_;
    Fit fit_;
    bool warm_ = false;
};

/// The models of all codelets on one kind of device.
class DeviceModel {
public:
    /// `identity` names the hardware and its libraries; equal devices share their models.
    DeviceModel(std::string identity, DeviceRates rates)
        : identity_(std::move(identity)), rates_(rates) {}

    [[nodiscard]] const std::string& identity() const { return identity_; }
    [[nodiscard]] const DeviceRates& rates() const { return rates_; }
    /// While no task is under way.
    void set_rates(const DeviceRates& rates) { rates_ = rates; }
    /// A GPU's rates are first estimated from its data sheet.
    [[nodiscard]] bool rates_measured() const { return rates_measured_; }
    /// As `set_rates`, and what has been learned beside the old rates still holds.
    void adopt_measured(const DeviceRates& rates);

    /// By a key such as "gemm/64". The reference stays valid as long as this does.
    CodeletModel& codelet(const std::string& key);
    CodeletModel& codelet(const char* name, const Cost& cost);
    double seconds(const char* name, const Cost& cost) {
        return codelet(name, cost).seconds(rates_, cost);
    }
    [[nodiscard]] std::map<std::string, CodeletModel::Fit> learned() const;

private:
    std::string identity_;
    DeviceRates rates_;
    bool rates_measured_ = false;
    mutable std::mutex mutex_;
    std::map<std::string, CodeletModel> codelets_;
};

}  // namespace inlay
