#include "runtime/base/memory_pool.hpp"

#include <map>

#include "tests/support/harness.hpp"

namespace inlay::test {
namespace {

TEST(MemoryPool, BuffersNeverOverlapAndHolesJoinUpAgain) {
    for_all([] {
        constexpr std::size_t capacity = 1 << 20;
        MemoryPool pool(host_memory_source(false), capacity);
        pool.reserve(capacity);
        std::map<char*, Index> live;
        for (int step = 0; step < 100; ++step) {
            const Index bytes = between(1, 100000);
            if (auto* data = static_cast<char*>(pool.allocate(bytes))) {
                const auto next = live.lower_bound(data);
                if (next != live.end()) RC_ASSERT(next->first - data >= bytes);
                if (next != live.begin()) {
                    RC_ASSERT(data - std::prev(next)->first >= std::prev(next)->second);
                }
                live[data] = bytes;
            }
            if (live.empty() || either()) continue;
            pool.release(
                live.extract(std::next(live.begin(), between(0, std::ssize(live) - 1))).key());
        }
        for (const auto& [data, bytes] : live) pool.release(data);
        RC_ASSERT(bool(pool.allocate(capacity)));
        RC_ASSERT(!pool.allocate(1));
        RC_ASSERT(pool.usage().peak_held == capacity);
    });
}

TEST(MemoryPool, NoNumberOfRefusalsLiftsTheCapacity) {
    constexpr std::size_t mebibyte = 1 << 20;
    MemoryPool pool(host_memory_source(false), 40 * mebibyte);
    ASSERT_TRUE(pool.allocate(2 * mebibyte) && pool.allocate(17 * mebibyte));  // in a slab of 32
    for (int attempt = 0; attempt < 1000; ++attempt) ASSERT_FALSE(pool.allocate(17 * mebibyte));
    EXPECT_TRUE(pool.allocate(13 * mebibyte) && pool.allocate(8 * mebibyte));
    EXPECT_EQ(pool.usage().peak_held, 40 * mebibyte);
}

TEST(MemoryPool, TrimmingSparesNoMoreThanItIsTold) {
    constexpr std::size_t slab = 32 << 20;
    MemoryPool pool(host_memory_source(false), 10 * slab);
    std::vector<void*> buffers;
    for (const std::size_t slabs : {1, 1, 1, 1, 3}) buffers.push_back(pool.allocate(slabs * slab));
    for (void* buffer : std::span(buffers).subspan(1)) pool.release(buffer);
    pool.trim(2 * slab + 1);
    EXPECT_EQ(pool.usage().held, 3 * slab);
    EXPECT_TRUE(pool.gave(buffers[0]) && !pool.gave(buffers[1]));
}

TEST(MemoryPool, ALargeLastingBufferGoesBackAtOnce) {
    MemoryPool pool(host_memory_source(false), std::size_t{1} << 30);
    pool.release(pool.allocate_lasting(std::size_t{8} << 20));
    EXPECT_EQ(pool.usage().held, 0U);
}

}  // namespace
}  // namespace inlay::test
