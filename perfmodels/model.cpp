#include "perfmodels/model.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace inlay {
namespace {

constexpr double shortest_sample = 20e-6;  // below it, the timer and wake-ups are all there is
constexpr double long_task = 500e-6;
constexpr double enough_samples = 20;       // of one length, to count in full
constexpr double memory = 0.999;            // a sample's weight halves after 700 more
constexpr double pull_to_roofline = 0.003;  // in samples: it settles what they leave open
constexpr double beyond_peak = 2;           // a rate is a sustained one, and not exact

double dot(const Terms& a, const Terms& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

void add_sample(CodeletModel::NormalEquations& equations, const Terms& terms, double measured) {
    for (std::size_t i = 0; i < terms.size(); ++i) {
        for (std::size_t j = 0; j < terms.size(); ++j)
            equations.gram[i][j] =
                memory * equations.gram[i][j] + terms[i] * terms[j] / (measured * measured);
        equations.moments[i] = memory * equations.moments[i] + terms[i] / measured;
    }
    equations.samples = memory * equations.samples + 1;
}

/// Gauss-Seidel from the last solution, with the weights kept positive.
void solve(CodeletModel::Fit& fit) {
    for (int sweep = 0; sweep < 8; ++sweep) {
        for (std::size_t i = 0; i < fit.weights.size(); ++i) {
            double residual = pull_to_roofline * (1 - fit.weights[i]);
            double diagonal = pull_to_roofline;
            for (const auto& [gram, moments, samples] : fit.by_length) {
                const double scale = enough_samples / std::max(samples, enough_samples);
                residual += scale * (moments[i] - dot(gram[i], fit.weights));
                diagonal += scale * gram[i][i];
            }
            fit.weights[i] = std::clamp(fit.weights[i] + residual / diagonal, 0.01,
                                        CodeletModel::largest_weight);
        }
    }
}

/// Where a task lies between two entries of `Fit::by_size`.
struct SizeClass {
    explicit SizeClass(const Cost& cost) {
        constexpr double smallest = 4096;
        constexpr auto last = double(std::tuple_size_v<decltype(CodeletModel::Fit::by_size)> - 1);
        const double place = cost.bytes > smallest ? std::log2(cost.bytes / smallest) / 2 : 0;
        below = std::size_t(std::min(place, last - 1));
        toward_next = std::min(place, last) - double(below);
    }

    std::size_t below;
    double toward_next;
};

double predict(const CodeletModel::Fit& fit, Terms terms, SizeClass size) {
    terms.back() *=
        std::lerp(fit.by_size[size.below], fit.by_size[size.below + 1], size.toward_next);
    return dot(terms, fit.weights);
}

/// Each factor follows the samples near it, as far as traffic is what they spend their time on. The
/// steps are small, so that one slow sample matters little.
void follow_sample(CodeletModel::Fit& fit, const Terms& terms, SizeClass size, double measured) {
    const double traffic = terms.back() * fit.weights.back();
    const double rest = dot(terms, fit.weights) - traffic;
    const auto follow = [&](double& factor, double nearness) {
        constexpr double largest_miss = 1.35;
        constexpr double step = 0.3;
        const double expected = rest + factor * traffic;
        const double miss = std::clamp(measured / expected, 1 / largest_miss, largest_miss);
        factor = std::clamp(factor * std::pow(miss, step * nearness * factor * traffic / expected),
                            1 / CodeletModel::largest_weight, CodeletModel::largest_weight);
    };
    follow(fit.by_size[size.below], 1 - size.toward_next);
    follow(fit.by_size[size.below + 1], size.toward_next);
}

}  // namespace

// Widths go as the root of GEMM's loss. Steps of a quarter keep like cards at one width.
double width_factor(const DeviceRates& rates, int real_bytes) {
    constexpr double h100_flops_per_byte = 22.8;
    const double balance = rates.gemm({.real_bytes = real_bytes}) / rates.bandwidth;
    return std::clamp(std::round(4 * std::sqrt(balance / h100_flops_per_byte)) / 4, 0.25, 1.5);
}

Terms roofline_terms(const DeviceRates& rates, const Cost& cost) {
    return {rates.task_latency, cost.steps * rates.step_latency,
            cost.flops / (rates.gemm(cost) * cost.efficiency), cost.bytes / rates.bandwidth};
}

double roofline_seconds(const DeviceRates& rates, const Cost& cost) {
    return dot(roofline_terms(rates, cost), {1, 1, 1, 1});
}

double CodeletModel::seconds(const DeviceRates& rates, const Cost& cost) const {
    const std::scoped_lock lock(mutex_);
    return predict(fit_, roofline_terms(rates, cost), SizeClass(cost));
}

double CodeletModel::latency(const DeviceRates& rates, const Cost& cost) const {
    Cost no_work = cost;
    no_work.flops = no_work.bytes = 0;
    return seconds(rates, no_work);
}

void CodeletModel::observe(const DeviceRates& rates, const Cost& cost, double measured) {
    const Terms terms = roofline_terms(rates, cost);
    const SizeClass size(cost);
    const std::scoped_lock lock(mutex_);
    const double predicted = predict(fit_, terms, size);
    // A cost that is no number, or has nothing to do with the time, would spoil the sums.
    const auto is_plausible = [&](double term) { return term >= 0 && term < 1e6 * measured; };
    if (!std::ranges::all_of(terms, is_plausible) || !is_plausible(cost.flops / rates.gemm(cost)))
        return;
    const double stall = fit_.samples < 10 ? 50 : 5;
    if (!std::exchange(warm_, true) || measured < shortest_sample || measured > stall * predicted ||
        cost.flops > beyond_peak * std::max(1.0, cost.efficiency) * rates.gemm(cost) * measured)
        return;
    add_sample(fit_.by_length[measured < long_task ? 0 : 1], terms, measured);
    const double error = std::abs(predicted / measured - 1);
    fit_.error = fit_.samples < 4 ? std::max(error, 0.01)
                                  : fit_.error * (error > fit_.error ? 1.1 : 1 / 1.1);
    fit_.flops = memory * fit_.flops + cost.flops;
    fit_.seconds = memory * fit_.seconds + measured;
    ++fit_.samples;
    solve(fit_);
    follow_sample(fit_, terms, size, measured);
}

CodeletModel::Fit CodeletModel::fit() const {
    const std::scoped_lock lock(mutex_);
    return fit_;
}

void CodeletModel::restore(const Fit& fit) {
    const std::scoped_lock lock(mutex_);
    fit_ = fit;
}

void CodeletModel::follow_rate(double factor) {
    constexpr std::size_t arithmetic = 2;  // among the terms
    const std::scoped_lock lock(mutex_);
    if (fit_.samples == 0) return;
    fit_.weights[arithmetic] = std::min(fit_.weights[arithmetic] * factor, largest_weight);
    for (auto& [gram, moments, samples] : fit_.by_length) {
        moments[arithmetic] /= factor;
        for (double& entry : gram[arithmetic]) entry /= factor;
        for (Terms& row : gram) row[arithmetic] /= factor;
    }
}

void DeviceModel::adopt_measured(const DeviceRates& rates) {
    const std::scoped_lock lock(mutex_);
    for (auto& [key, model] : codelets_) {
        const Cost of_its_type{.real_bytes = key.ends_with("/64")   ? 8
                                             : key.ends_with("/32") ? 4
                                                                    : 2};
        model.follow_rate(rates.gemm(of_its_type) / rates_.gemm(of_its_type));
    }
    rates_ = rates;
    rates_measured_ = true;
}

CodeletModel& DeviceModel::codelet(const std::string& key) {
    const std::scoped_lock lock(mutex_);
    return codelets_[key];
}

CodeletModel& DeviceModel::codelet(const char* name, const Cost& cost) {
    return codelet(fmt::format("{}/{}", name, 8 * cost.real_bytes));
}

std::map<std::string, CodeletModel::Fit> DeviceModel::learned() const {
    const std::scoped_lock lock(mutex_);
    std::map<std::string, CodeletModel::Fit> all;
    for (const auto& [key, model] : codelets_) {
        if (const auto fit = model.fit(); fit.samples > 0) all[key] = fit;
    }
    return all;
}

}  // namespace inlay
