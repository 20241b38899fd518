#include "runtime/machine/host_division.hpp"

#include <algorithm>

namespace inlay {

namespace {

bool see_same_gpus(const Claim& a, const Claim& b) {
    return std::equal(a.gpus.begin(), a.gpus.end(), b.gpus.begin(), b.gpus.end(),
                      [](const auto& x, const auto& y) { return x.uuid == y.uuid; });
}

std::vector<int> gpus_of(const std::vector<Claim>& claims, int rank) {
    const Claim& mine = claims[rank];
    const int visible = int(mine.gpus.size());
    if (visible == 0 || mine.gpu_count == 0) return {};
    int rivals = 0;
    int place = 0;
    for (int other = 0; other < std::ssize(claims); ++other) {
        if (other == rank) place = rivals;
        if (claims[other].gpu_count != 0 && see_same_gpus(mine, claims[other])) ++rivals;
    }
    const int first = place * visible / rivals;
    const int count = mine.gpu_count == automatic
                          ? std::max(1, (place + 1) * visible / rivals - first)
                          : std::min(mine.gpu_count, visible);
    std::vector<int> chosen(count);
    for (int i = 0; i < count; ++i) chosen[i] = (first + i) % visible;
    return chosen;
}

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
/// host on the same ones.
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
    std::vector<GpuShare> shares;
    for (const int index : gpus_of(claims, rank)) shares.push_back({index, 0});
    for (int other = 0; other < std::ssize(claims); ++other) {
        for (const int index : gpus_of(claims, other)) {
            for (GpuShare& share : shares) {
                if (claims[other].gpus[index].uuid == claims[rank].gpus[share.index].uuid) {
                    ++share.sharers;
                }
            }
        }
    }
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
