#include "runtime/machine/cgroup.hpp"
#include "runtime/machine/host_division.hpp"
#include "runtime/machine/host_memory.hpp"
#include "tests/support/harness.hpp"

namespace inlay::test {
namespace {

Claim claim_of(int cores, std::vector<Claim::Gpu> gpus = {}, int cpu_workers = automatic) {
    Claim claim{{}, std::move(gpus), cpu_workers};
    for (int core = 0; core < cores; ++core) claim.cores.push_back({core});
    return claim;
}

TEST(HostDivision, UnboundRanksDivideTheCores) {
    const std::vector claims(2, claim_of(4));
    EXPECT_EQ(divide_cores(claims, 0).cpu_workers, (std::vector<CpuSet>{{0}, {1}}));
    EXPECT_EQ(divide_cores(claims, 1).cpu_workers, (std::vector<CpuSet>{{2}, {3}}));
}

TEST(HostDivision, MoreRanksThanCoresGetAWorkerEach) {
    const std::vector claims(5, claim_of(2));
    for (int rank = 0; rank < 5; ++rank) {
        EXPECT_EQ(divide_cores(claims, rank).cpu_workers, (std::vector<CpuSet>{{rank % 2}}));
        EXPECT_TRUE(divide_cores(claims, rank).crowded);
    }
}

TEST(HostDivision, AGivenCountLeavesTheRestToTheOthers) {
    const std::vector claims{claim_of(16, {}, 12), claim_of(16)};
    EXPECT_EQ(divide_cores(claims, 1).cpu_workers, (std::vector<CpuSet>{{12}, {13}, {14}, {15}}));
}

TEST(HostDivision, AGpusThreadsSitNearIt) {
    const CoreShare share = divide_cores({claim_of(12, {{"a", {6, 7, 8, 9, 10, 11}}})}, 0);
    ASSERT_FALSE(share.gpu_threads.empty());
    for (const CpuSet& core : share.gpu_threads) {
        EXPECT_GE(core.front(), 6);
        EXPECT_THAT(share.cpu_workers, testing::Not(testing::Contains(core)));
    }
}

TEST(HostDivision, GpusAreToldApartByUuid) {
    const std::vector both(2, claim_of(4, {{"a", {}}, {"b", {}}}));
    EXPECT_THAT(divide_gpus(both, 1), testing::ElementsAre(testing::FieldsAre(1, 1)));
    const std::vector masked{claim_of(4, {{"a", {}}}), claim_of(4, {{"b", {}}}),
                             claim_of(4, {{"b", {}}})};
    EXPECT_THAT(divide_gpus(masked, 0), testing::ElementsAre(testing::FieldsAre(0, 1)));
    EXPECT_THAT(divide_gpus(masked, 2), testing::ElementsAre(testing::FieldsAre(0, 2)));
}

TEST(HostDivision, AQuotaLimitsTheWorkersButNotWhereTheyMayRun) {
    Claim claim = claim_of(6);
    claim.most_cores = 2;
    EXPECT_EQ(divide_cores({claim}, 0).cpu_workers, (std::vector<CpuSet>{{0, 1, 2}, {3, 4, 5}}));
    claim.cpu_workers = 3;
    EXPECT_EQ(divide_cores({claim}, 0).cpu_workers.size(), 3U);
}

TEST(CpuQuota, IsTheTightestOfEitherVersionsGroups) {
    const Scratch root;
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
    root.write("proc/self/cgroup", "0::/job/step\n");
    root.write("sys/fs/cgroup/job/step/memory.max", "max\n");
    root.write("sys/fs/cgroup/job/memory.max", "5000\n");
    root.write("sys/fs/cgroup/job/memory.current", "3000\n");
    root.write("sys/fs/cgroup/job/memory.stat", "anon 2000\ninactive_file 1000\n");
    EXPECT_EQ(available_host_memory(root.path()), 3000U);
}

TEST(HostMemory, CgroupVersionOneCountsToo) {
    const Scratch root;
    root.write("proc/self/cgroup", "5:cpu:/\n4:memory:/job\n");
    root.write("sys/fs/cgroup/memory/job/memory.limit_in_bytes", "5000\n");
    root.write("sys/fs/cgroup/memory/job/memory.usage_in_bytes", "500\n");
    EXPECT_EQ(available_host_memory(root.path()), 4500U);
}

}  // namespace
}  // namespace inlay::test
