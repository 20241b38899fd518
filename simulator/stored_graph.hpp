#pragma once
// A graph of tasks from a file. docs/simulator.md gives the formats.

#include "runtime/trace/recorder.hpp"

namespace inlay::simulator {

struct StoredTask {
    /// When and where a real run had it.
    struct Measured {
        std::size_t worker = 0;
        double start = 0;
        double end = 0;
        /// The program waited for all earlier tasks, and then took this long.
        std::optional<double> pause{};
    };

    std::string kind;
    Work work;
    std::vector<Index> after{};  ///< Earlier tasks that it follows, whatever its operands.
    std::optional<double> seconds_on_core{};
    std::optional<double> seconds_on_gpu{};
    std::optional<Measured> measured{};
    std::string name{};  ///< Empty where the file knows it only by its place.
};

struct StoredGraph {
    static constexpr std::size_t most_bytes = std::size_t{256} << 20;
    static constexpr std::size_t most_tasks = Recorder::most_runs - 1;
    static constexpr std::size_t most_inputs = 10'000;  ///< One task's operands and edges.
    static constexpr double most_seconds = 1e9;
    static constexpr double largest_data = 1e13;

    struct Worker {
        std::string device;  ///< As "core 0" or "GPU 0".
        std::string model;
    };

    /// By its ending, or by what it holds. Throws an Error that names the file and the entry at
    /// fault, which may be a task that none of these devices can run.
    static StoredGraph read(const std::string& path, int cores, int gpus);

    std::vector<StoredTask> tasks;
    std::vector<Worker> workers{};  ///< Those that the measured tasks ran on.
};

}  // namespace inlay::simulator
