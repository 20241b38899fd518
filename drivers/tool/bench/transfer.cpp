#include "drivers/tool/bench/transfer.hpp"

#include <cstring>
#include <future>

#include "drivers/common/array.hpp"
#include "drivers/common/machine.hpp"
#include "drivers/tool/bench/table.hpp"
#include "interfaces/memory/streaming.hpp"
#include "runtime/base/clock.hpp"
#ifdef INLAY_WITH_CUDA
#include "runtime/gpu/cuda_stream.hpp"
#endif

namespace inlay::bench {
namespace {

constexpr Index line_bytes = 16384;  // a strided copy takes every other line
constexpr const char* columns = "{:>5}{:>5}  {:<10}{:<9}{:<9}{:>8}\n";

struct Route {
    int node;
    int gpu;
    const char* memory;
    bool strided;
    const char* direction;
};

class Transfers {
public:
    Transfers(const Engine& engine, std::size_t bytes, int rounds)
        : engine_(engine), lines_(ceil_div(Index(bytes), line_bytes)), rounds_(rounds) {}

    void within_host(int node) {
        const Array<char> from = touched(false);
        const Array<char> to = touched(false);
        for (const bool strided : {false, true}) {
            measure({node, no_gpu, "pageable", strided, "host"}, 1, [&] {
                if (!strided) std::memcpy(to.data(), from.data(), lines_ * line_bytes);
                for (Index line = 0; strided && line < lines_; ++line)
                    std::memcpy(to.data() + line * line_bytes, &from.block()(0, line), line_bytes);
            });
        }
    }

#ifdef INLAY_WITH_CUDA
    void across_bus(int node, int gpu, bool pinned) {
        const gpu::Device& device = engine_.resources().gpus[gpu].device;
        const std::array host{touched(pinned), touched(pinned)};
        const Array<char> on_gpu({2 * line_bytes, lines_}, gpu::memory_source(device), false);
        for (const bool strided : {false, true}) {
            const auto copy = [&](bool up) {
                gpu::check(cudaSetDevice(device.id), "selecting a GPU");
                char* const near = host[up ? 0 : 1].data();
                char* const far = on_gpu.data() + (up ? 0 : lines_ * line_bytes);
                const Index pitch = 2 * line_bytes;
                gpu::check(
                    strided
                        ? cudaMemcpy2DAsync(up ? far : near, up ? line_bytes : pitch,
                                            up ? near : far, up ? pitch : line_bytes, line_bytes,
                                            lines_, cudaMemcpyDefault, cudaStreamPerThread)
                        : cudaMemcpyAsync(up ? far : near, up ? near : far, lines_ * line_bytes,
                                          cudaMemcpyDefault, cudaStreamPerThread),
                    "copying");
                gpu::check(cudaStreamSynchronize(cudaStreamPerThread), "copying");
            };
            const char* const memory = pinned ? "pinned" : "pageable";
            measure({node, gpu, memory, strided, "to GPU"}, 1, [&] { copy(true); });
            measure({node, gpu, memory, strided, "to host"}, 1, [&] { copy(false); });
            measure({node, gpu, memory, strided, "both"}, 2, [&] {
                auto down = std::async(std::launch::async, copy, false);
                copy(true);
                down.get();
            });
        }
    }

    /// What a call on pageable memory can reach: as many threads as there are CPU workers copy
    /// pieces into pinned memory, each while its last piece crosses the bus.
    void through_pinned(int node, int gpu) {
        const gpu::Device& device = engine_.resources().gpus[gpu].device;
        const Index threads = std::max(1, engine_.cpu_count());
        const Index bytes = lines_ * line_bytes;
        const Index piece = std::min(Index(detail::staged_piece_bytes), ceil_div(bytes, threads));
        const Array<char> host = touched(false);
        const Array<char> pinned({piece, 2 * threads}, host_memory_source(true), false);
        const Array<char> on_gpu({line_bytes, lines_}, gpu::memory_source(device), false);
        const auto copy_share = [&](Index thread) {
            gpu::check(cudaSetDevice(device.id), "selecting a GPU");
            for (Index turn = 0, first = thread * piece; first < bytes; first += threads * piece) {
                char* const own = &pinned.block()(0, 2 * thread + turn++ % 2);
                const Index count = std::min(piece, bytes - first);
                detail::stream_bytes(host.data() + first, count, own);
                detail::end_streaming();
                gpu::check(cudaStreamSynchronize(cudaStreamPerThread), "copying");
                gpu::check(cudaMemcpyAsync(on_gpu.data() + first, own, count, cudaMemcpyDefault,
                                           cudaStreamPerThread),
                           "copying");
            }
            gpu::check(cudaStreamSynchronize(cudaStreamPerThread), "copying");
        };
        measure({node, gpu, "staged", false, "to GPU"}, 1, [&] {
            std::vector<std::future<void>> shares(threads);
            for (Index thread = 0; thread < threads; ++thread)
                shares[thread] = std::async(std::launch::async, copy_share, thread);
            for (std::future<void>& share : shares) share.get();
        });
    }
#endif

    nlohmann::json rows = nlohmann::json::array();

private:
    /// The first touch puts its pages on the calling thread's node.
    [[nodiscard]] Array<char> touched(bool pinned) const {
        Array<char> array({2 * line_bytes, lines_}, host_memory_source(pinned), false);
        std::memset(array.data(), 1, 2 * line_bytes * lines_);
        return array;
    }

    void measure(const Route& route, int copies, const std::function<void()>& copy) {
        const auto run = [&] {
            const double start = now();
            copy();
            return Sample{now() - start};
        };
        copy();
        const double rate = hold_contest({{"", double(copies * lines_ * line_bytes), run}}, rounds_)
                                .front()
                                .median_rate();
        const char* const pattern = route.strided ? "strided" : "linear";
        fmt::print(columns, route.node, route.gpu == no_gpu ? "-" : std::to_string(route.gpu),
                   route.memory, pattern, route.direction, fmt::format("{:.1f}", rate));
        rows.push_back({{"numa_node", route.node},
                        {"gpu", route.gpu},
                        {"memory", route.memory},
                        {"pattern", pattern},
                        {"direction", route.direction},
                        {"gigabytes_per_second", rate}});
    }

    [[maybe_unused]] const Engine& engine_;
    Index lines_;
    int rounds_;
};

}  // namespace

void bench_transfer(Engine& engine, std::size_t bytes, int rounds, const std::string& json_file) {
    require(engine.ranks().size() == 1, "transfers are timed on one rank");
    if (5.0 * double(bytes) > double(available_host_memory()))
        fail(Fault::out_of_memory, "copies of {} do not fit in memory",
             format_bytes(double(bytes)));
    if (engine.gpu_count() == 0)
        fmt::print("There is no GPU, so these are copies within the host, on one thread.\n");
    fmt::print(columns, "node", "GPU", "memory", "pattern", "way", "GB/s");
    Transfers transfers(engine, bytes, rounds);
    const std::vector<CpuSet> nodes = engine.topology().numa_nodes();
    for (int node = 0; node < std::ssize(nodes); ++node) {
        if (nodes[node].empty()) continue;
        engine.topology().bind_thread(nodes[node]);
        if (engine.gpu_count() == 0) transfers.within_host(node);
#ifdef INLAY_WITH_CUDA
        for (int gpu = 0; gpu < engine.gpu_count(); ++gpu) {
            for (const bool pinned : {true, false}) transfers.across_bus(node, gpu, pinned);
            transfers.through_pinned(node, gpu);
        }
#endif
    }
    if (json_file.empty()) return;
    nlohmann::json document = driver::describe(engine, driver::survey(engine));
    document.update(
        {{"format", Table::json_format}, {"bytes", bytes}, {"transfers", transfers.rows}});
    driver::write_json(json_file, document);
}

}  // namespace inlay::bench
