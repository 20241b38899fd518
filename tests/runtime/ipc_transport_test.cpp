// The outboxes are in the node's shared memory here, so this needs no GPU.

#include "runtime/machine/ipc_transport.hpp"

#include <mpi.h>

#include <atomic>
#include <cstring>
#include <deque>
#include <latch>
#include <random>

#include "tests/support/harness.hpp"

namespace inlay::test {
namespace {

class GridIpcTransport : public testing::Test {
protected:
    static constexpr std::size_t slot_bytes = 100;

    void SetUp() override {
        if (world().size() == 1) GTEST_SKIP() << "it needs several ranks";
        node = world().same_node();
        void* base = nullptr;
        MPI_Win_allocate_shared(IpcTransport::slots * slot_bytes, 1, MPI_INFO_NULL,
                                MPI_Comm_f2c(node.mpi_handle()), static_cast<void*>(&base),
                                &window);
        for (int rank = 0, unit = 0; rank < node.size(); ++rank) {
            MPI_Aint size = 0;
            MPI_Win_shared_query(window, rank, &size, &unit, static_cast<void*>(&base));
            outboxes.by_rank.emplace_back(static_cast<std::byte*>(base), [](std::byte*) {});
        }
    }
    void TearDown() override {
        if (window != MPI_WIN_NULL) MPI_Win_free(&window);
    }

    static std::vector<std::byte> contents(int from, int to, Index tag) {
        std::minstd_rand random((from * 100 + to) * 100 + tag + 1);
        std::vector<std::byte> bytes(1 + random() % (20 * slot_bytes));
        for (std::byte& byte : bytes) byte = std::byte(random());
        return bytes;
    }

    Communicator node;
    MPI_Win window = MPI_WIN_NULL;
    // As on a GPU, nothing is copied before it is awaited.
    std::vector<std::function<void()>> started;
    IpcTransport::Outboxes outboxes{
        {},
        slot_bytes,
        [this](std::byte* to, const std::byte* from, std::size_t bytes) {
            started.emplace_back([=] { std::memcpy(to, from, bytes); });
        },
        [this] {
            for (const auto& copy : std::exchange(started, {})) copy();
        }};
};

// Each rank asks for one message at a time, from the last that was sent to the first.
TEST_F(GridIpcTransport, MessagesThatNobodyAsksForYetTakeNoSlots) {
    constexpr Index count = 12;
    std::deque<std::vector<std::byte>> leaving;
    std::atomic<Index> sent = 0;
    {
        IpcTransport transport(node, outboxes);
        for (int partner = 0; partner < node.size(); ++partner) {
            for (Index tag = 0; partner != node.rank() && tag < count; ++tag) {
                transport.send({partner, tag,
                                leaving.emplace_back(contents(node.rank(), partner, tag)),
                                int(tag % 3), [&](const auto& error) { sent += error ? 0 : 1; }});
            }
        }
        for (Index tag = count; tag-- > 0;) {
            for (int partner = 0; partner < node.size(); ++partner) {
                if (partner == node.rank()) continue;
                const std::vector<std::byte> expected = contents(partner, node.rank(), tag);
                std::vector<std::byte> arriving(expected.size());
                const auto arrived = std::make_shared<std::latch>(1);
                transport.receive(
                    {partner, tag, arriving, 0, [=](const auto&) { arrived->count_down(); }});
                arrived->wait();
                EXPECT_EQ(arriving, expected);
            }
        }
    }
    EXPECT_EQ(sent, count * (node.size() - 1));
}

TEST_F(GridIpcTransport, AFailedCopyIsReportedAndLeavesNobodyWaiting) {
    std::atomic<bool> failing = node.rank() == 0;
    outboxes.await_copies = [&] {
        if (failing) throw Error(Fault::device, "as planned");
    };
    std::vector<std::byte> leaving(30 * slot_bytes);
    std::vector<std::byte> arriving(leaving.size());
    std::vector<std::string> endings;
    const auto done = [&](const std::optional<Error>& error) {
        endings.emplace_back(error ? error->what() : "");
    };
    IpcTransport transport(node, outboxes);
    for (const Index tag : {0, 1}) {
        transport.send({(node.rank() + 1) % node.size(), tag, leaving, 0, done});
        transport.receive({(node.rank() + node.size() - 1) % node.size(), tag, arriving, 0, done});
        transport.await_idle();
        EXPECT_EQ(std::exchange(endings, {}),
                  std::vector<std::string>(2, failing.exchange(false) ? "as planned" : ""));
    }
}

}  // namespace
}  // namespace inlay::test
