#pragma once
// What a result file of inlay-hpl holds. docs/hpl.md says what each key means.

#include <set>

#include "drivers/common/hpl_system.hpp"

namespace inlay::health {

using driver::NumberOrNull;
using driver::RankRecord;

/// A residual of this size fails HPL's check.
constexpr double hpls_threshold = 16;

struct ProblemSize {
    Index n = 0;
    Index nb = 0;
    int p = 0;
    int q = 0;

    auto operator<=>(const ProblemSize&) const = default;
    /// Such as "N = 1000, NB = 64, 2 x 2".
    [[nodiscard]] std::string name() const;
};

/// What a run, a skipped problem and a planned one share.
struct ProblemRecord : ProblemSize {
    static ProblemRecord of(const driver::Problem& problem);

    Index panel_width = 0;
    std::optional<Index> tallest_gathered_panel;
    std::vector<int> grid_ranks;
    std::vector<double> row_weights;
    std::vector<double> column_weights;
};
#define INLAY_PROBLEM_KEYS \
    n, nb, p, q, panel_width, tallest_gathered_panel, grid_ranks, row_weights, column_weights

/// One GPU in one run. A reading is empty where the card does not give it.
struct GpuReading {
    std::string uuid;
    std::set<std::string> throttled_by{};
    std::optional<double> lowest_mhz{}, mean_mhz{}, highest_celsius{}, watts{};
    std::optional<Index> corrected_errors{}, uncorrected_errors{};
    INLAY_JSON_KEYS(GpuReading, uuid, throttled_by, lowest_mhz, mean_mhz, highest_celsius, watts,
                    corrected_errors, uncorrected_errors)
};

struct RankInRun : driver::RankWork {
    int rank = 0;  ///< In the job.
    std::optional<std::string> checksum{};
    std::optional<std::vector<GpuReading>> gpus{};
    INLAY_JSON_KEYS(RankInRun, rank, share, gflops_while_busy, waiting_seconds, cpu_tasks,
                    gpu_tasks, peak_host_bytes, peak_gpu_bytes, checksum, gpus)
};

struct Run : ProblemRecord {
    struct Norms {
        double residual_inf, a_inf, a_1, x_inf, x_1, b_inf;
        INLAY_JSON_KEYS(Norms, residual_inf, a_inf, a_1, x_inf, x_1, b_inf)
    };

    std::string code{};                ///< T/V.
    std::string result = "unchecked";  ///< Or "passed" or "failed".
    double started_after_seconds = 0, seconds = 0, gflops = 0;
    std::optional<double> residual{}, emulated_share{}, gflops_per_watt{};
    std::optional<Norms> norms{};
    std::vector<RankInRun> ranks{};
    std::optional<bool> too_slow{};
    std::optional<std::string> matrix{};  ///< Of HPL-MxP, as is the next.
    std::optional<int> iterations{};
    std::optional<std::string> host{}, gpu{};  ///< With --each.
    INLAY_JSON_KEYS(Run, INLAY_PROBLEM_KEYS, code, result, started_after_seconds, seconds, gflops,
                    residual, emulated_share, gflops_per_watt, norms, ranks, too_slow, matrix,
                    iterations, host, gpu)

    void set_check(const driver::Check& check, double threshold);
    [[nodiscard]] double end() const { return started_after_seconds + seconds; }
    [[nodiscard]] bool failed() const { return result == "failed"; }
    [[nodiscard]] bool is_bad() const { return failed() || too_slow == true; }
    /// With --each: such as "node7" or "node7 (8f6d)".
    [[nodiscard]] std::string site() const;
};

struct Skipped : ProblemRecord {
    Index runs = 0;
    std::string reason;
    INLAY_JSON_KEYS(Skipped, INLAY_PROBLEM_KEYS, runs, reason)
};

struct Planned : ProblemRecord {
    double matrix_bytes = 0, rank_bytes = 0;
    bool beyond_gpus = false, fits = false;
    std::optional<std::string> reason;
    std::optional<double> predicted_seconds{}, predicted_gflops{};
    INLAY_JSON_KEYS(Planned, INLAY_PROBLEM_KEYS, matrix_bytes, rank_bytes, beyond_gpus, fits,
                    reason, predicted_seconds, predicted_gflops)
};

/// Who holds up whom.
struct Stall {
    std::string text;
    double seconds = 0;
    int seen_by = 0;
    std::vector<int> ranks, waiting_ranks;
    std::set<std::string> hosts;
    INLAY_JSON_KEYS(Stall, text, seconds, seen_by, ranks, waiting_ranks, hosts)
};

/// The early end of a job.
struct Interruption {
    std::string status;                     ///< As a result file gives it.
    std::optional<Stall> fault{};           ///< Where the machine was at fault.
    std::optional<double> after_seconds{};  ///< Of finished runs, once a later job has gone on.
    INLAY_JSON_KEYS(Interruption, status, fault, after_seconds)
};

/// What --check measured on one rank, in flop/s and bytes a second. What it lacks is 0.
struct RankRates {
    double dgemm = 0, memory = 0, gpu_memory = 0, bus = 0;
    double link = 0;     ///< To the next rank.
    double network = 0;  ///< The best that it reached with a rank of another node.
    INLAY_JSON_KEYS(RankRates, dgemm, memory, gpu_memory, bus, link, network)
};

/// A rank, a GPU, a node or the whole job.
struct Part {
    static Part of(const RankRecord& rank) { return {rank.name(), rank.host, rank.rank}; }

    std::string name, host;
    std::optional<int> rank{};
    std::optional<std::string> gpu{};

    static Part of_node(const std::string& host) { return {host, host}; }
    static Part whole_job() { return {"the whole job", ""}; }
};

struct Suspect : Part {
    std::string evidence;
    bool fails = false;  ///< It is broken, and not only odd or slow.
    INLAY_JSON_KEYS(Suspect, name, host, rank, gpu, evidence, fails)
};

/// One GPU over all runs.
struct GpuTotals {
    std::string uuid;
    int rank = 0;
    std::map<std::string, Index> throttled_runs{};
    std::optional<Index> lowest_mhz{}, highest_celsius{}, corrected_errors{}, uncorrected_errors{};
    std::optional<double> mean_watts{};
    INLAY_JSON_KEYS(GpuTotals, uuid, rank, throttled_runs, lowest_mhz, highest_celsius,
                    corrected_errors, uncorrected_errors, mean_watts)

    void add(const GpuReading& reading);
    int runs_with_watts = 0;
};

struct Verdict {
    struct Rates : ProblemSize {
        Index runs = 0;
        double lowest_gflops = 0, median_gflops = 0, highest_gflops = 0;
        NumberOrNull drift;
        std::optional<double> median_gflops_per_watt{};
        INLAY_JSON_KEYS(Rates, n, nb, p, q, runs, lowest_gflops, median_gflops, highest_gflops,
                        drift, median_gflops_per_watt)
    };
    struct Difference {
        Index first_run = 0, runs = 0;
        std::vector<int> ranks;
        INLAY_JSON_KEYS(Difference, first_run, runs, ranks)
    };
    struct Site : Part {
        double gflops = 0;
        NumberOrNull relative_rate;
        INLAY_JSON_KEYS(Site, name, host, gpu, gflops, relative_rate)
    };

    std::string result;
    Index runs = 0, solved_runs = 0, failed_runs = 0, unchecked_runs = 0, too_slow_runs = 0;
    Index compared_runs = 0, differing_runs = 0, hosts = 0, compared_ranks = 0, gpu_problems = 0;
    std::vector<NumberOrNull> relative_rates;
    std::vector<std::string> missing;
    std::vector<Rates> problems;
    std::vector<Suspect> suspects;
    std::vector<Difference> differences;
    std::optional<std::vector<Site>> ranking;
    std::vector<GpuTotals> gpus;
    INLAY_JSON_KEYS(Verdict, result, runs, solved_runs, failed_runs, unchecked_runs, too_slow_runs,
                    compared_runs, differing_runs, hosts, compared_ranks, gpu_problems,
                    relative_rates, missing, problems, suspects, differences, ranking, gpus)

    [[nodiscard]] Index uncorrected_errors() const;
};

struct JobRecord : driver::MachineRecord {
    int format = 1;
    std::string benchmark{}, status = "running";
    double threshold = 0;
    std::optional<double> min_gflops{};
    std::optional<std::string> started{}, earlier_result{};
    std::optional<std::string> data_sheet{};  ///< That a plan rests on.
    std::vector<Run> runs{};
    std::vector<Skipped> skipped{};
    std::optional<std::vector<Planned>> planned{};
    std::optional<Verdict> verdict{};
    std::optional<Stall> stall{}, lost{};
    std::optional<std::vector<Interruption>> interruptions{};  ///< Of the jobs that it continues.
    std::optional<std::vector<RankRates>> check{};             ///< Empty until the check has ended.
    INLAY_JSON_KEYS(JobRecord, inlay, libraries, scheduler, ranks, network, format, benchmark,
                    status, threshold, min_gflops, started, earlier_result, runs, skipped, planned,
                    verdict, stall, lost, interruptions, check, data_sheet)

    void end_early(const Interruption& interruption);
    /// Of the jobs before this one, and of this one if it has ended early.
    [[nodiscard]] std::vector<Interruption> early_ends() const;
    /// For a job that goes on with this record.
    void take_over(double seconds_done);
};

}  // namespace inlay::health
