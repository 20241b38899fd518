#pragma once

#include <array>
#include <nlohmann/json.hpp>
#include <set>

#include "drivers/health/gpu_history.hpp"
#include "drivers/health/rate_history.hpp"
#include "drivers/health/repeats.hpp"

namespace inlay::health {

/// Judges a machine by its runs of HPL. It reads them as a result file holds them, so that a live
/// run and a file of any release are judged alike. Its memory does not grow with their number.
///
/// It passes a machine only if something was solved, all of it was checked, and every part was
/// there and was compared with its peers.
class Verdict {
public:
    /// A result file's `ranks`.
    explicit Verdict(const nlohmann::json& ranks);

    /// One of its `runs`. Returns a warning that should not wait for the end, if there is one.
    std::optional<std::string> add(const nlohmann::json& run);

    /// The file's `verdict`. `whole` says that no run was left out or cut short.
    [[nodiscard]] nlohmann::json summary(bool whole) const;

private:
    using Size = std::array<Index, 4>;  // N, NB, P and Q
    struct Rank {
        std::string host;
        std::string name;
        std::string hardware;
        RateHistory relative_rate{};  // while busy, to that of its peers in the same run
        double seconds_compared = 0;
        std::optional<double> relative_probe{};  // of its DGEMM at the job's start
        bool worked = false;
    };
    /// With `--each`: a host or a GPU.
    struct Site {
        nlohmann::json names;
        std::multiset<std::string> hardware;  // of its ranks
        double gigaflops = 0;
        double seconds = 0;
        Index bad_runs = 0;
        std::vector<int> ranks;
        std::map<Size, RateHistory> rates;
    };

    void compare_ranks(const nlohmann::json& run, double time);
    Site& count_for_site(const nlohmann::json& run, bool bad);
    bool compare_bits(const nlohmann::json& run);

    void sum_up_repeats(nlohmann::json& verdict) const;
    /// These two add the ranks that they could compare.
    void sum_up_sites(nlohmann::json& verdict, std::set<int>& compared) const;
    void sum_up_ranks(nlohmann::json& verdict, std::set<int>& compared) const;
    void sum_up_gpus(nlohmann::json& verdict) const;
    void suspect_rank(nlohmann::json& verdict, int number, const std::string& evidence) const;
    [[nodiscard]] std::vector<std::string> missing(bool whole, const std::set<int>& compared) const;

    std::vector<Rank> ranks_;
    nlohmann::json odd_parts_;
    nlohmann::json unusable_gpus_;
    bool fell_back_on_cores_ = true;  // every rank was meant to have a GPU, and none has
    std::map<std::string, Site> sites_;
    GpuHistory gpus_;
    std::map<Size, RateHistory> efficiencies_;
    std::map<Size, RateHistory> rates_;
    std::map<std::string, Repeats> repeats_;
    Index runs_ = 0;
    Index solved_ = 0;
    Index failed_ = 0;
    Index unchecked_ = 0;
    Index excused_ = 0;  // by a threshold above HPL's
    Index too_slow_ = 0;
    double seconds_ = 0;
};

}  // namespace inlay::health
