#pragma once

#include <string>
#include <vector>

#include "drivers/common/json_record.hpp"
#include "runtime/starpu/engine.hpp"

namespace inlay::driver {

/// One rank's hardware, as a result file gives it.
struct RankRecord {
    int rank = 0;
    std::string host, processor, blas;
    int cpu_workers = 0;
    std::string cores;  ///< Such as "0-3,8".
    std::vector<std::string> gpus, gpu_uuids, gpu_problems;
    std::optional<std::string> gpu_messages;  ///< How they leave its GPUs, if any do.
    int gpu_sharers = 1;
    NumberOrNull dgemm_gflops;      ///< If it was measured.
    bool slow = false;              ///< 10% below the median of the others with its hardware.
    std::optional<int> host_cores;  ///< That the job's ranks on its node have together.
    std::optional<double> host_memory_bytes;  ///< All that the node's Linux has, free or not.
#define INLAY_RANK_KEYS                                                                           \
    rank, host, processor, blas, cpu_workers, cores, gpus, gpu_uuids, gpu_problems, gpu_messages, \
        gpu_sharers, dgemm_gflops, slow, host_cores, host_memory_bytes
    INLAY_JSON_KEYS(RankRecord, INLAY_RANK_KEYS)

    /// Such as "rank 3 on node7 (GPU-8f6d)".
    [[nodiscard]] std::string name() const;
    /// The same for ranks that should be equally fast.
    [[nodiscard]] std::string hardware() const;
    [[nodiscard]] std::string summary() const;
};

/// The same, with what all ranks know of it to lay a problem out.
struct RankInfo : RankRecord {
    int ranks_on_node = 1;
    double gpu_memory = 0;     ///< On each GPU, for this rank.
    double host_memory = 0;    ///< For all the node's ranks together.
    double address_space = 0;  ///< What `ulimit -v` leaves this rank.
    double gflops = 0;         ///< In DGEMM: measured with several ranks, else from the models.
    double lu_efficiency = 1;  ///< Its rate in a large LU over `gflops`, by its models.
    double width_factor = 1;   ///< Of its GPUs, in FP64.
    INLAY_JSON_KEYS(RankInfo, INLAY_RANK_KEYS, ranks_on_node, gpu_memory, gflops, lu_efficiency,
                    width_factor)

    Network network{};  ///< The same for all ranks, as is the next.
    PanelMethod panel_method = PanelMethod::automatic;
    DeviceModel* model = nullptr;  ///< Of its GPUs, else its cores; known on that rank only.

    [[nodiscard]] double lu_gflops() const { return gflops * lu_efficiency; }
    /// Where its part of a matrix would live: all its GPUs, else its share of the host.
    [[nodiscard]] double matrix_memory() const;
};

using Machine = std::vector<RankInfo>;

/// What every result file starts with.
struct MachineRecord {
    struct Link {
        double latency_seconds = 0, bytes_a_second = 0;
        INLAY_JSON_KEYS(Link, latency_seconds, bytes_a_second)
    };
    std::string inlay;
    std::vector<std::string> libraries;
    std::string scheduler;
    std::vector<RankRecord> ranks{};
    std::optional<Link> network{};
    INLAY_JSON_KEYS(MachineRecord, inlay, libraries, scheduler, ranks, network)
};

/// Of all ranks of the `job`, which may have several engines. Collective.
Machine survey(Engine& engine, const Communicator& job);
inline Machine survey(Engine& engine) {
    return survey(engine, engine.ranks());
}
/// In chains of DGEMM tasks on all of a rank's workers, while the other ranks do the same.
/// Collective.
double measure_gflops(Engine& engine, double duration);
/// Reads again what memory the nodes have free. Collective.
void refresh_memory(Machine& machine, const Communicator& ranks);
void flag_slow_ranks(Machine& machine);
bool is_uniform(const Machine& machine);
bool has_gpus(const Machine& machine);
/// On each GPU, of the ranks that have any.
double least_gpu_memory(const Machine& machine);

MachineRecord describe(const Engine& engine, const Machine& machine);
/// The same in a few lines, for people.
std::string describe_hardware(const Engine& engine, const Machine& machine);
std::string version_line();
/// Such as "1 run" or "3 runs".
std::string counted(Index count, const char* noun);
/// Such as "0-3,8".
std::string list_in_ranges(std::vector<int> numbers);
std::string list_cpus(const std::vector<CpuSet>& cores);

/// Text that is not UTF-8, as a file's name may be, is replaced rather than refused.
void write_json(const std::string& path, const nlohmann::json& document);

}  // namespace inlay::driver
