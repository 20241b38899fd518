#include "runtime/machine/node_division.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <utility>

namespace inlay {

namespace {

/// Deals the node's GPUs to the ranks, one at a time.
class GpuDeal {
public:
    explicit GpuDeal(const std::vector<Claim>& claims) : claims_(claims), held_(claims.size()) {
        std::vector<int> ranks;
        for (int rank = 0; rank < std::ssize(claims); ++rank) {
            if (claims[rank].gpu_count != 0 && !claims[rank].gpus.empty()) ranks.push_back(rank);
        }
        // Those with the least choice go first.
        std::ranges::stable_sort(ranks, {}, [&](int rank) { return claims[rank].gpus.size(); });
        for (const int rank : ranks) give(rank, first_of(rank, ranks));
        for (const int rank : ranks) {
            const Claim& claim = claims[rank];
            while (std::ssize(held_[rank]) < std::min(claim.gpu_count, int(claim.gpus.size())))
                give(rank, *least_used(rank));
        }
        for (bool any = true; std::exchange(any, false);) {
            for (const int rank : ranks) {
                const auto next = least_used(rank);
                if (claims[rank].gpu_count != automatic || !next || users(rank, *next) > 0)
                    continue;
                if (evenly_spaced_.contains(rank) && *next != held_[rank].back() + 1) continue;
                give(rank, *next);
                any = true;
            }
        }
    }

    std::vector<GpuShare> of(int rank) {
        std::vector<GpuShare> shares;
        for (const int index : held_[rank]) shares.push_back({index, users(rank, index)});
        return shares;
    }

private:
    int& users(int rank, int index) { return users_[claims_[rank].gpus[index].uuid]; }

    void give(int rank, int index) {
        held_[rank].push_back(index);
        ++users(rank, index);
    }

    /// Of those that it lacks. Among equals, the next in its own order.
    std::optional<int> least_used(int rank) {
        const int visible = int(claims_[rank].gpus.size());
        const std::vector<int>& held = held_[rank];
        std::optional<int> best;
        for (int step = 0; step < visible; ++step) {
            const int index = ((held.empty() ? 0 : held.back()) + step) % visible;
            if (std::ranges::count(held, index) > 0) continue;
            if (!best || users(rank, index) < users(rank, *best)) best = index;
        }
        return best;
    }

    /// Ranks with one and the same list start evenly spaced, so that each gets neighbours. Where
    /// the lists differ, someone has put each rank's own GPU first.
    int first_of(int rank, const std::vector<int>& ranks) {
        const auto& mine = claims_[rank].gpus;
        constexpr auto uuid = &Claim::Gpu::uuid;
        int rivals = 0;
        int place = 0;
        for (const int other : ranks) {
            const auto& its = claims_[other].gpus;
            if (other == rank) place = rivals;
            if (std::ranges::find_first_of(mine, its, {}, uuid, uuid) == mine.end()) continue;
            if (!std::ranges::equal(mine, its, {}, uuid, uuid)) return *least_used(rank);
            ++rivals;
        }
        evenly_spaced_.insert(rank);
        return place * int(mine.size()) / rivals;
    }

    const std::vector<Claim>& claims_;
    std::vector<std::vector<int>> held_;
    std::map<std::string, int> users_;
    std::set<int> evenly_spaced_;
};

bool is_near(const CpuSet& core, const Claim::Gpu& gpu) {
    return std::find(gpu.near.begin(), gpu.near.end(), core.front()) != gpu.near.end();
}

/// The ranks that may use the same cores as `rank`, in the order of the cores near their GPUs.
std::vector<int> rivals_for_cores(const std::vector<Claim>& claims, int rank) {
    const auto& cores = claims[rank].cores;
    std::vector<int> rivals;
    for (int other = 0; other < std::ssize(claims); ++other) {
        if (claims[other].cores == cores) rivals.push_back(other);
    }
    const auto first_near_core = [&](int other) {
        return std::find_if(cores.begin(), cores.end(), [&](const CpuSet& core) {
            return claims[other].gpus.empty() || is_near(core, claims[other].gpus.front());
        });
    };
    std::stable_sort(rivals.begin(), rivals.end(),
                     [&](int a, int b) { return first_near_core(a) < first_near_core(b); });
    return rivals;
}

/// A GPU's threads, and one more for the threads that submit its tasks and send its messages.
int cores_for_gpus(const Claim& claim) {
    return claim.gpus.empty() ? 0 : int(claim.gpus.size()) * streams_per_gpu + 1;
}

CoreShare take_cores(const std::vector<Claim>& claims, int rank) {
    const std::vector<int> rivals = rivals_for_cores(claims, rank);
    const auto& cores = claims[rank].cores;
    const int core_count = int(cores.size());
    int spare = core_count;
    int undecided = 0;
    for (const int rival : rivals) {
        if (claims[rival].cpu_workers == automatic) {
            ++undecided;
        } else {
            spare -= claims[rival].cpu_workers + cores_for_gpus(claims[rival]);
        }
    }
    CoreShare share;
    int next = 0;
    for (const int rival : rivals) {
        int count = claims[rival].cpu_workers + cores_for_gpus(claims[rival]);
        if (claims[rival].cpu_workers == automatic) {
            count = std::max(1, spare / undecided--);
            spare -= count;
        }
        for (int i = 0; rival == rank && i < std::min(count, core_count); ++i) {
            share.cores.push_back(cores[(next + i) % core_count]);
        }
        next += count;
    }
    share.crowded = next > core_count;
    return share;
}

/// Joins neighbours until `count` are left. Taking the first few would put every container of a
/// node on the same ones.
std::vector<CpuSet> joined(const std::vector<CpuSet>& cores, std::size_t count) {
    std::vector<CpuSet> groups(std::min(count, cores.size()));
    for (std::size_t i = 0; i < cores.size(); ++i) {
        CpuSet& group = groups[i * groups.size() / cores.size()];
        group.insert(group.end(), cores[i].begin(), cores[i].end());
    }
    return groups;
}

}  // namespace

std::vector<GpuShare> divide_gpus(const std::vector<Claim>& claims, int rank) {
    return GpuDeal(claims).of(rank);
}

std::vector<GpuShare> divide_gpus(const Claim& mine, const Siblings& siblings, int gpus_on_node) {
    const int visible = int(mine.gpus.size());
    if (visible == 0) return {};
    // Lists of their own are taken to cover the node's GPUs evenly.
    const int all =
        std::max(visible, siblings.gpus_of_job > 0 ? siblings.gpus_of_job : gpus_on_node);
    const int rivals =
        siblings.see_launchers_gpus ? siblings.count : (siblings.count * visible + all - 1) / all;
    std::vector<Claim> claims(rivals, {{}, mine.gpus, automatic, mine.gpu_count});
    for (int place = 0; place < rivals; ++place)
        std::ranges::rotate(claims[place].gpus, claims[place].gpus.begin() + place % visible);
    const int place = siblings.place % rivals;
    std::vector<GpuShare> shares = divide_gpus(claims, place);
    for (GpuShare& share : shares) share.index = (share.index + place) % visible;
    return shares;
}

CoreShare divide_cores(const std::vector<Claim>& claims, int rank) {
    const Claim& mine = claims[rank];
    CoreShare share = take_cores(claims, rank);
    if (mine.most_cores != automatic && mine.cpu_workers == automatic)
        share.cores = joined(share.cores, mine.most_cores);
    std::vector<CpuSet> free = share.cores;
    const bool roomy = std::ssize(free) >= cores_for_gpus(mine);
    for (const Claim::Gpu& gpu : mine.gpus) {
        for (int thread = 0; thread < (roomy ? streams_per_gpu : 1); ++thread) {
            if (free.empty()) free = share.cores;
            auto core = std::find_if(free.begin(), free.end(),
                                     [&](const CpuSet& cpus) { return is_near(cpus, gpu); });
            if (core == free.end()) core = free.begin();
            share.gpu_threads.push_back(*core);
            free.erase(core);
        }
    }
    int workers = mine.cpu_workers;
    if (workers == automatic) workers = std::max(0, int(free.size()) - (mine.gpus.empty() ? 0 : 1));
    if (free.empty()) free = share.cores;
    for (int worker = 0; worker < workers; ++worker) {
        share.cpu_workers.push_back(free[worker % free.size()]);
    }
    share.crowded = share.crowded || (!mine.gpus.empty() && free.size() == share.cores.size());
    return share;
}

}  // namespace inlay
