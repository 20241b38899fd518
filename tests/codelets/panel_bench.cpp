// inlay-panel-bench: what a column costs in a GPU's spread panel, beside the local one. The team is
// one rank, so each exchange passes through the host but sends nothing.

#include <fmt/format.h>

#include <algorithm>

#include "codelets/entrywise/hpl_generator.hpp"
#include "codelets/lu/spread_panel.hpp"
#include "runtime/base/clock.hpp"
#include "runtime/gpu/cuda_stream.hpp"

namespace inlay::test {
namespace {

template <class T>
std::shared_ptr<T> on_gpu(Index entries) {
    void* data = nullptr;
    gpu::check(cudaMalloc(&data, entries * sizeof(T)), "allocating");
    return {static_cast<T*>(data), cudaFree};
}

void time_panels(gpu::Stream& stream, Index rows, Index width) {
    using Spread = codelets::FactorSpreadPanel<double>;
    constexpr Index columns = codelets::Pivots<int>::columns;
    const auto entries = on_gpu<double>(rows * width);
    const auto pivots = on_gpu<int>(width * columns);
    const Block<double> panel{entries.get(), rows, width, rows};
    const auto microseconds = [&](const auto& codelet) {
        codelets::GenerateHpl<double>{Range{0, rows}, 0, rows}.cuda(stream, panel);
        gpu::wait_for(stream);
        const double start = now();
        codelet.cuda(stream, panel, {pivots.get(), width, columns, width});
        gpu::wait_for(stream);
        return 1e6 * (now() - start) / double(width);
    };
    const auto team =
        std::make_shared<Team>(Communicator(), std::vector{0}, Spread::traffic(width));
    std::array<double, 5> local{};
    std::array<double, 5> spread{};
    for (std::size_t round = 0; round < local.size(); ++round) {
        local[round] = microseconds(codelets::FactorPanel<double>{});
        spread[round] = microseconds(Spread{{}, Range{0, rows}, team});
    }
    std::ranges::sort(local);
    std::ranges::sort(spread);
    fmt::print("{:>8}{:>8}{:8.1f}{:8.1f}{:8.1f}\n", rows, width, local[2], spread[2],
               spread[2] - local[2]);
}

}  // namespace
}  // namespace inlay::test

int main() try {
    inlay::gpu::Stream stream(cudaStreamPerThread);
    fmt::print(
        "Microseconds for a column, the median of five\n    rows   width   local  spread    "
        "more\n");
    for (const inlay::Index rows : {8192, 32768, 92160}) {
        for (const inlay::Index width : {512, 2048}) inlay::test::time_panels(stream, rows, width);
    }
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
