#pragma once
// What a policy sees, made up so that it can be tested with no runtime.

#include <algorithm>
#include <deque>
#include <set>

#include "inlay/policy.hpp"

namespace inlay::test {

/// Workers 0 and 1 are cores; then come the urgent and the bulk stream of each of two GPUs.
struct FakeMachine final : sched::Machine {
    std::vector<sched::Worker> all{{}, {}, {0, true}, {0, false}, {1, true}, {1, false}};
    double peer_rate = 1e10;

    [[nodiscard]] const std::vector<sched::Worker>& workers() const override { return all; }
    [[nodiscard]] double free_in(int /*worker*/) const override { return 0; }
    [[nodiscard]] std::string option(const std::string& /*key*/,
                                     const std::string& fallback) const override {
        return fallback;
    }
    [[nodiscard]] int gpu_count() const override {
        return std::ranges::max(all, {}, &sched::Worker::gpu).gpu.value_or(-1) + 1;
    }
    [[nodiscard]] std::size_t used(sched::Memory /*memory*/) const override { return 0; }
    void mark(std::string_view /*text*/) const override {}
    void count(std::string_view /*counter*/, double /*value*/) const override {}
    [[nodiscard]] std::size_t capacity(sched::Memory /*memory*/) const override { return 1 << 30; }
    [[nodiscard]] double link_rate(sched::Memory from, sched::Memory to) const override {
        return from && to ? peer_rate : 1e10;
    }
    [[nodiscard]] Index window() const override { return 100; }
    [[nodiscard]] int numa_node(int worker) const override {
        return gpu_count() == 0 ? worker % 2 : 0;
    }
};

struct FakeData final : sched::Data {
    Index number = 0;
    std::set<sched::Memory> copies{sched::host};
    mutable std::set<sched::Memory> coming;

    [[nodiscard]] Index id() const override { return number; }
    [[nodiscard]] std::size_t bytes() const override { return 1 << 20; }
    [[nodiscard]] bool valid_in(sched::Memory memory) const override {
        return copies.contains(memory);
    }
    [[nodiscard]] bool on_its_way_to(sched::Memory memory) const override {
        return coming.contains(memory);
    }
};

struct FakeTask final : sched::Task {
    double on_core = 0;
    double on_gpu = 0;
    double to_host = 0;
    std::optional<int> lies_on;
    double to_other_gpus = 0;
    std::optional<int> home;
    bool more_follow = false;
    Index number = 0;
    std::vector<Index> after;
    std::vector<sched::Use> uses;
    std::optional<int> reserved_for;

    [[nodiscard]] std::vector<sched::Summary> successors() const override { return {}; }
    [[nodiscard]] bool has_successors() const override { return more_follow; }
    [[nodiscard]] bool can_run(int worker) const override {
        if (reserved_for && *reserved_for / 2 != worker / 2) return false;
        return worker < 2 || (worker % 2 == 0) == urgent;
    }
    [[nodiscard]] double seconds(int worker) const override {
        return worker < 2 ? on_core : on_gpu;
    }
    [[nodiscard]] double transfer_seconds(int worker) const override {
        return worker < 2 ? to_host : worker / 2 - 1 == lies_on ? 0 : to_other_gpus;
    }
    [[nodiscard]] std::optional<int> home_gpu() const override { return home; }
    void prefetch(int /*worker*/) override {}
    [[nodiscard]] Index id() const override { return number; }
    [[nodiscard]] std::span<const Index> predecessors() const override { return after; }
    [[nodiscard]] std::span<const sched::Use> operands() const override { return uses; }
    void prefetch_operand(const sched::Data& data, int worker) override {
        if (worker < 2) static_cast<const FakeData&>(data).coming.insert(sched::host);
    }
    void reserve(int worker) override { reserved_for = worker; }
};

}  // namespace inlay::test
