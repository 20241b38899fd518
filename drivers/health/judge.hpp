#pragma once

#include "drivers/health/rate_history.hpp"
#include "drivers/health/records.hpp"
#include "drivers/health/repeats.hpp"

namespace inlay::health {

/// Judges a machine by its runs of HPL. It reads them as a result file holds them, so that a live
/// run and a file of any release are judged alike. Its memory does not grow with their number.
///
/// It passes a machine only if something was solved, all of it was checked, and every part was
/// there and was compared with those like it.
class Judge {
public:
    explicit Judge(const std::vector<RankRecord>& ranks);

    /// Returns a warning that should not wait for the end, if there is one.
    std::optional<std::string> add(const Run& run);
    /// `whole` says that all the planned runs were done.
    [[nodiscard]] Verdict verdict(bool whole) const;
    /// The same, with what the job's record adds: its check, and the ranks that it lost.
    [[nodiscard]] Verdict verdict_on(const JobRecord& job) const;

private:
    using RatesBySize = std::map<ProblemSize, RateHistory>;
    struct Rank {
        Part part;
        std::string hardware;
        std::optional<double> relative_probe;  // of its DGEMM at the job's start
        RateHistory relative_rate{};           // while busy, to that of like ranks in the same run
        double seconds_compared = 0;
        bool worked = false;
    };
    /// With `--each`: a node or a GPU.
    struct Site {
        Part part;
        std::map<int, std::string> hardware;  // by rank
        double gigaflops = 0;
        double seconds = 0;
        Index bad_runs = 0;
        RatesBySize rates;
    };

    void compare_ranks(const Run& run);
    void count_for_site(const Run& run);
    bool compare_bits(const Run& run);

    void conclude(Verdict& verdict) const;
    void sum_up_repeats(Verdict& verdict) const;
    /// These two add the ranks that they could compare.
    void sum_up_sites(Verdict& verdict, std::set<int>& compared) const;
    void sum_up_ranks(Verdict& verdict, std::set<int>& compared) const;
    void sum_up_gpus(Verdict& verdict) const;
    [[nodiscard]] std::vector<std::string> missing(bool whole, const std::set<int>& compared) const;

    Verdict so_far_;  // the counts, and what the ranks showed before any run
    std::vector<Rank> ranks_;
    bool fell_back_on_cores_ = true;  // every rank was meant to have a GPU, and none has
    std::map<std::string, Site> sites_;
    std::map<std::string, GpuTotals> gpus_;
    RatesBySize efficiencies_;
    RatesBySize rates_;
    std::map<std::string, Repeats> repeats_;
    Index excused_ = 0;  // by a threshold above HPL's
};

}  // namespace inlay::health
