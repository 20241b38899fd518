#include <fmt/format.h>

#include "runtime/machine/cgroup.hpp"
#include "runtime/machine/host_memory.hpp"
#include "runtime/machine/node_division.hpp"
#include "runtime/machine/scoped_environment.hpp"
#include "tests/support/harness.hpp"

namespace inlay::test {
namespace {

Claim claim_of(int cores, std::vector<Claim::Gpu> gpus = {}, int cpu_workers = automatic) {
    Claim claim{{}, std::move(gpus), cpu_workers};
    for (int core = 0; core < cores; ++core) claim.cores.push_back({core});
    return claim;
}

TEST(NodeDivision, UnboundRanksDivideTheCores) {
    const std::vector claims(2, claim_of(4));
    EXPECT_EQ(divide_cores(claims, 0).cpu_workers, (std::vector<CpuSet>{{0}, {1}}));
    EXPECT_EQ(divide_cores(claims, 1).cpu_workers, (std::vector<CpuSet>{{2}, {3}}));
}

TEST(NodeDivision, MoreRanksThanCoresGetAWorkerEach) {
    const std::vector claims(5, claim_of(2));
    for (int rank = 0; rank < 5; ++rank) {
        EXPECT_EQ(divide_cores(claims, rank).cpu_workers, (std::vector<CpuSet>{{rank % 2}}));
        EXPECT_TRUE(divide_cores(claims, rank).crowded);
    }
}

TEST(NodeDivision, AGivenCountLeavesTheRestToTheOthers) {
    const std::vector claims{claim_of(16, {}, 12), claim_of(16)};
    EXPECT_EQ(divide_cores(claims, 1).cpu_workers, (std::vector<CpuSet>{{12}, {13}, {14}, {15}}));
}

TEST(NodeDivision, AGpusThreadsSitNearIt) {
    const CoreShare share = divide_cores({claim_of(12, {{"a", {6, 7, 8, 9, 10, 11}}})}, 0);
    ASSERT_FALSE(share.gpu_threads.empty());
    for (const CpuSet& core : share.gpu_threads) {
        EXPECT_GE(core.front(), 6);
        EXPECT_THAT(share.cpu_workers, testing::Not(testing::Contains(core)));
    }
}

TEST(NodeDivision, GpusAreToldApartByUuid) {
    const std::vector both(2, claim_of(4, {{"a", {}}, {"b", {}}}));
    EXPECT_THAT(divide_gpus(both, 1), testing::ElementsAre(testing::FieldsAre(1, 1)));
    const std::vector masked{claim_of(4, {{"a", {}}}), claim_of(4, {{"b", {}}}),
                             claim_of(4, {{"b", {}}})};
    EXPECT_THAT(divide_gpus(masked, 0), testing::ElementsAre(testing::FieldsAre(0, 1)));
    EXPECT_THAT(divide_gpus(masked, 2), testing::ElementsAre(testing::FieldsAre(0, 2)));
}

/// Each letter is a GPU.
Claim seeing(const std::string& gpus, int wanted = automatic) {
    Claim claim = claim_of(4);
    for (const char gpu : gpus) claim.gpus.push_back({{gpu}, {}});
    claim.gpu_count = wanted;
    return claim;
}

/// Such as "a1 c2", with how many use each.
std::string in_letters(const Claim& claim, const std::vector<GpuShare>& shares) {
    std::string letters;
    for (const GpuShare& share : shares) {
        letters += letters.empty() ? "" : " ";
        letters += claim.gpus.at(share.index).uuid + std::to_string(share.sharers);
    }
    return letters;
}

std::vector<std::string> gpus_dealt(const std::vector<Claim>& claims) {
    std::vector<std::string> dealt(claims.size());
    for (int rank = 0; rank < std::ssize(claims); ++rank)
        dealt[rank] = in_letters(claims[rank], divide_gpus(claims, rank));
    return dealt;
}

TEST(NodeDivision, RanksWithOneListGetNeighbouringGpus) {
    using testing::ElementsAre;
    EXPECT_THAT(gpus_dealt({3, seeing("abcdefgh")}), ElementsAre("a1 b1", "c1 d1 e1", "f1 g1 h1"));
    EXPECT_THAT(gpus_dealt({3, seeing("abcd")}), ElementsAre("a1", "b1", "c1 d1"));
    EXPECT_THAT(gpus_dealt({4, seeing("ab")}), ElementsAre("a2", "a2", "b2", "b2"));
    EXPECT_THAT(gpus_dealt({2, seeing("abcd", 1)}), ElementsAre("a1", "c1"));
    EXPECT_THAT(gpus_dealt({2, seeing("ab", 2)}), ElementsAre("a2 b2", "b2 a2"));
    EXPECT_THAT(gpus_dealt({seeing("ab", 0), seeing("ab")}), ElementsAre("", "a1 b1"));
}

TEST(NodeDivision, GpusThatAreSeenInCommonAreDividedInAnyOrder) {
    using testing::ElementsAre;
    EXPECT_THAT(gpus_dealt({seeing("abc"), seeing("cab"), seeing("bca")}),
                ElementsAre("a1", "c1", "b1"));
    EXPECT_THAT(gpus_dealt({seeing("abcd"), seeing("dcba")}), ElementsAre("a1 b1", "d1 c1"));
    EXPECT_THAT(gpus_dealt({seeing("abc"), seeing("a")}), ElementsAre("b1 c1", "a1"));
    EXPECT_THAT(gpus_dealt({seeing("abc"), seeing("bcd")}), ElementsAre("a1 c1", "b1 d1"));
}

TEST(NodeDivision, SiblingsThatCannotBeAskedDivideTheGpusToo) {
    const auto of = [](const std::string& visible, const Siblings& siblings) {
        return in_letters(seeing(visible), divide_gpus(seeing(visible), siblings, 8));
    };
    EXPECT_EQ(of("abcdefgh", {5, 8}), "f1");
    EXPECT_EQ(of("abcd", {0, 2}), "a1 c1");
    EXPECT_EQ(of("abcd", {1, 2}), "b1 d1");
    EXPECT_EQ(of("ab", {3, 4}), "b2");
    EXPECT_EQ(of("", {3, 4}), "");
    // Each has been given a list, which is its own unless there are too few GPUs for that.
    EXPECT_EQ(of("efgh", {1, 2, false}), "e1 f1 g1 h1");
    EXPECT_EQ(of("c", {5, 16, false}), "c2");
    EXPECT_EQ(of("ab", {1, 2, false, 2}), "b1");
}

TEST(Launchers, SayWhereAProcessStandsAmongItsSiblings) {
    using testing::FieldsAre;
    const Scratch root;
    const ScopedEnvironment slurm({{"SLURM_LOCALID", "2"},
                                   {"SLURM_NODEID", "2"},
                                   {"SLURM_STEP_TASKS_PER_NODE", "4(x2),3"},
                                   {"SLURM_GPUS_ON_NODE", "6"},
                                   {"CUDA_VISIBLE_DEVICES", "0,1"}});
    EXPECT_THAT(launched_siblings(root.path()), FieldsAre(2, 3, false, 6));

    const ScopedEnvironment torchrun({{"LOCAL_RANK", "1"}, {"LOCAL_WORLD_SIZE", "2"}});
    using namespace std::string_literals;
    root.write("proc/self/status", "PPid:\t20\n");
    root.write("proc/20/environ", "LOCAL_RANK=1\0CUDA_VISIBLE_DEVICES=0,1\0"s);
    root.write("proc/20/status", "PPid:\t10\n");
    root.write("proc/10/environ", "HOME=/\0CUDA_VISIBLE_DEVICES=0,1\0"s);
    EXPECT_THAT(launched_siblings(root.path()), FieldsAre(1, 2, true, 6));
    root.write("proc/10/environ", "HOME=/\0"s);
    EXPECT_THAT(launched_siblings(root.path()), FieldsAre(1, 2, false, 6));
}

TEST(Container, IsNotOwedTheGpusThatItWasNotGiven) {
    const Scratch root;
    std::vector<std::string> on_bus(8);
    for (int gpu = 0; gpu < 8; ++gpu) on_bus[gpu] = fmt::format("0000:{}0:00.0", gpu);
    EXPECT_EQ(gpus_granted(on_bus, root.path()), 8);  // they have no driver
    for (int gpu = 0; gpu < 6; ++gpu) root.write("sys/bus/pci/drivers/nvidia/" + on_bus[gpu], "");
    root.write("sys/bus/pci/drivers/vfio-pci/" + on_bus[6], "");
    for (const char* file : {"nvidiactl", "nvidia-uvm", "nvidia3"})
        root.write(fmt::format("dev/{}", file), "");
    EXPECT_EQ(gpus_granted(on_bus, root.path()), 1);
    // The host itself is owed the last one, which the driver could not take.
    for (int gpu = 0; gpu < 6; ++gpu) root.write(fmt::format("dev/nvidia{}", gpu), "");
    EXPECT_EQ(gpus_granted(on_bus, root.path()), 7);
}

TEST(NodeDivision, AQuotaLimitsTheWorkersButNotWhereTheyMayRun) {
    Claim claim = claim_of(6);
    claim.most_cores = 2;
    EXPECT_EQ(divide_cores({claim}, 0).cpu_workers, (std::vector<CpuSet>{{0, 1, 2}, {3, 4, 5}}));
    claim.cpu_workers = 3;
    EXPECT_EQ(divide_cores({claim}, 0).cpu_workers.size(), 3U);
}

const std::string usual_cgroup_mounts =
    "29 23 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw\n"
    "30 23 0:27 / /sys/fs/cgroup/cpu rw - cgroup cgroup rw,cpu,cpuacct\n"
    "31 23 0:28 / /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory\n";

TEST(CpuQuota, IsFoundWhereverItsGroupIsMounted) {
    const Scratch root;
    root.write("proc/self/mountinfo",
               "30 23 0:27 /a\\134x2db /sys/fs/cgroup/cpu,cpuacct ro - cgroup none rw,cpu,cpuacct\n"
               "31 23 0:28 /a\\134x2db /sys/fs/cgroup/cpuset ro - cgroup none rw,cpuset\n");
    const auto limit = [&](const std::string& group, const std::string& time) {
        root.write("sys/fs/cgroup/" + group + "/cpu.cfs_quota_us", time);
        root.write("sys/fs/cgroup/" + group + "/cpu.cfs_period_us", "100");
    };
    limit("cpu,cpuacct", "400");
    limit("cpu,cpuacct/child", "200");
    for (const auto& [group, cores] :
         {std::pair{"/a\\x2db", 4}, {"/a\\x2db/child", 2}, {"/elsewhere/child", 4}}) {
        root.write("proc/self/cgroup", fmt::format("3:cpuset:/\n2:cpu,cpuacct:{}\n", group));
        EXPECT_EQ(cgroup_cpu_quota(root.path()), cores) << group;
    }
}

TEST(CpuQuota, IsTheTightestOfEitherVersionsGroups) {
    const Scratch root;
    root.write("proc/self/mountinfo", usual_cgroup_mounts);
    root.write("proc/self/cgroup", "0::/pod/box\n");
    root.write("sys/fs/cgroup/pod/box/cpu.max", "max 100000\n");
    EXPECT_EQ(cgroup_cpu_quota(root.path()), std::nullopt);
    root.write("sys/fs/cgroup/pod/cpu.max", "250000 100000\n");
    EXPECT_EQ(cgroup_cpu_quota(root.path()), 2.5);
    root.write("proc/self/cgroup", "3:cpuset:/\n2:cpu,cpuacct:/box\n");
    root.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
    root.write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
    root.write("sys/fs/cgroup/cpu/box/cpu.cfs_quota_us", "50000\n");
    root.write("sys/fs/cgroup/cpu/box/cpu.cfs_period_us", "100000\n");
    EXPECT_EQ(cgroup_cpu_quota(root.path()), 0.5);
}

TEST(HostMemory, AnAncestorCgroupsLimitBinds) {
    const Scratch root;
    root.write("proc/meminfo", "MemTotal: 9000 kB\nMemAvailable: 8000 kB\n");
    EXPECT_EQ(available_host_memory(root.path()), 8000U * 1024);
    root.write("proc/self/mountinfo", usual_cgroup_mounts);
    root.write("proc/self/cgroup", "0::/job/step\n");
    root.write("sys/fs/cgroup/job/step/memory.max", "max\n");
    root.write("sys/fs/cgroup/job/memory.max", "5000\n");
    root.write("sys/fs/cgroup/job/memory.current", "3000\n");
    root.write("sys/fs/cgroup/job/memory.stat", "anon 2000\ninactive_file 1000\n");
    EXPECT_EQ(available_host_memory(root.path()), 3000U);
}

TEST(HostMemory, LeavesOutAGpusNumaNode) {
    const Scratch root;
    root.write("proc/meminfo", "MemAvailable: 8000 kB\n");
    root.write("proc/driver/nvidia/gpus/0009:01:00.0/numa_status", "Node: 1\nStatus: online\n");
    root.write("proc/driver/nvidia/gpus/0019:01:00.0/numa_status", "Node: -1\n");
    root.write("sys/devices/system/node/node1/cpulist", "\n");
    root.write(
        "sys/devices/system/node/node1/meminfo",
        "Node 1 MemTotal: 3000 kB\nNode 1 MemFree:  2000 kB\nNode 1 Inactive(file): 500 kB\n");
    EXPECT_EQ(available_host_memory(root.path()), 5500U * 1024);
}

TEST(HostMemory, CgroupVersionOneCountsToo) {
    const Scratch root;
    root.write("proc/self/mountinfo", usual_cgroup_mounts);
    root.write("proc/self/cgroup", "5:cpu:/\n4:memory:/job\n");
    root.write("sys/fs/cgroup/memory/job/memory.limit_in_bytes", "5000\n");
    root.write("sys/fs/cgroup/memory/job/memory.usage_in_bytes", "500\n");
    EXPECT_EQ(available_host_memory(root.path()), 4500U);
}

}  // namespace
}  // namespace inlay::test
