// The stand-in's own checks: each slip that it is there to catch is made once.

#include <gmock/gmock.h>

#include <vector>

#include "runtime/gpu/cuda_stream.hpp"
#include "runtime/gpu/launch.hpp"
#include "tests/stand_in/stand_in.hpp"

namespace inlay::test {
namespace {

class Misuse : public testing::Test {
protected:
    void SetUp() override {
        stand_in::install({});
        cudaSetDevice(1);
        cudaMalloc(reinterpret_cast<void**>(&on_second), sizeof(int));
        cudaStreamCreate(&of_second);
        cudaSetDevice(0);
        cudaMalloc(reinterpret_cast<void**>(&on_first), sizeof(int));
        cudaStreamCreate(&of_first);
    }
    void TearDown() override {
        for (cudaStream_t stream : {of_first, of_second}) cudaStreamDestroy(stream);
        for (int* memory : {on_first, on_second}) cudaFree(memory);
    }

    /// The kernel has `operand`, and writes 7 to `written`.
    static void launch(gpu::Stream& stream, int* operand, int* written) {
        const Block<std::byte> block{reinterpret_cast<std::byte*>(operand), 1, 1};
        gpu::launch(stream, [=](const Block<std::byte>*, gpu::Stream*) { *written = 7; },
                    {&block, 1});
    }
    void run(int* operand, int* written) {
        gpu::Stream stream(of_first);
        launch(stream, operand, written);
        gpu::wait_for(stream);
    }
    static int read(const int* entry, cudaStream_t stream = nullptr) {
        int found = 0;
        cudaMemcpyAsync(&found, entry, sizeof found, cudaMemcpyDefault, stream);
        cudaStreamSynchronize(stream);
        return found;
    }

    int* on_first = nullptr;
    int* on_second = nullptr;
    cudaStream_t of_first = nullptr;
    cudaStream_t of_second = nullptr;
};

TEST_F(Misuse, MemoryThatNobodyHasWrittenIsPoisoned) {
    EXPECT_EQ(read(on_first), -1);
    run(on_first, on_first);
    EXPECT_EQ(read(on_first), 7);
}

TEST_F(Misuse, AMissingWaitBetweenStreamsShows) {
    gpu::Stream stream(of_first);
    const gpu::Owned<cudaEvent_t, cudaEventDestroy> written(gpu::make_event());
    int stale = 0;
    constexpr int rounds = 40;
    for (int round = 0; round < rounds; ++round) {
        cudaMemsetAsync(on_first, 0, sizeof(int), of_first);
        gpu::wait_for(stream);
        launch(stream, on_first, on_first);
        cudaEventRecord(written.get(), of_first);
        stale += int(read(on_first) != 7);
        cudaStreamWaitEvent(nullptr, written.get());
        EXPECT_EQ(read(on_first), 7);
    }
    EXPECT_GT(stale, rounds / 2);
}

TEST_F(Misuse, AKernelMayHaveOnlyWhatItsGpuReaches) {
    int pageable = 0;
    EXPECT_DEATH(run(on_second, on_second), "a kernel on GPU 0 uses memory of GPU 1");
    EXPECT_DEATH(run(&pageable, &pageable), "a kernel on GPU 0 uses pageable memory");
}

TEST_F(Misuse, AStreamBelongsToOneGpu) {
    EXPECT_DEATH(read(on_first, of_second), "a copy on GPU 1 uses memory of GPU 0");
    EXPECT_DEATH(gpu::Stream{of_second}, "handle of GPU 0 is given a stream of GPU 1");
    gpu::Stream stream(of_first);
    EXPECT_DEATH((cudaSetDevice(1), launch(stream, on_first, on_first)),
                 "a stream of GPU 0 is used while GPU 1 is current");
}

TEST_F(Misuse, ACopyStaysWithinLiveMemory) {
    std::vector<int> two(2);
    EXPECT_DEATH(cudaMemcpy(two.data(), on_first, 2 * sizeof(int), cudaMemcpyDefault),
                 "past the end");
    EXPECT_DEATH((cudaFree(on_first), read(on_first)), "a copy uses memory that has been freed");
    EXPECT_DEATH((cudaFree(on_first), run(on_first, on_first)), "has been freed");
    EXPECT_DEATH((cudaFree(on_first), *on_first = 1), "after it has been freed");
}

TEST_F(Misuse, NeitherTheHostNorAnotherGpuMayTouchAGpusMemory) {
    if (!stand_in::guards_memory()) GTEST_SKIP() << "the processor has no protection keys";
    EXPECT_DEATH(*on_first = 1, "memory of GPU 0 is touched by the host");
    EXPECT_DEATH(run(on_first, on_second), "memory of GPU 1 is touched");
}

}  // namespace
}  // namespace inlay::test
