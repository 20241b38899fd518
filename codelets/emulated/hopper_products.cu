// The planes' products, on Hopper's tensor cores. Their sums are reduced before they leave the
// registers, which takes a quarter of the traffic of a library's 32-bit results.

#include "codelets/emulated/plane_products.cuh"
#include "codelets/vendor/cluster.cuh"

namespace inlay::kernel::residues {
namespace {

/// A block makes one patch, and a cluster has two blocks, which share the inner squares. Each of a
/// block's 8 summing warps has 16 rows, and a ninth warp loads.
constexpr int stages = 4;
constexpr int stage_bytes = 3 * square_bytes;
constexpr int stage_alignment = 1024;

/// A cluster's piece of work. Those that run together lie in a square, and so share their operands
/// in the L2 cache.
struct Item {
    __device__ Item(const Products& all, int number) {
        constexpr int band = 8;
        const int in_plane = all.outer_units * all.inner_units;
        plane = number / in_plane;
        const int first = number % in_plane / (band * all.outer_units) * band;
        const int in_band = number % in_plane - first * all.outer_units;
        const int width = min(band, all.inner_units - first);
        outer_square = in_band / width * 2 + int(blockIdx.x % 2);
        inner_unit = first + in_band % width;
    }
    int plane;
    int outer_square;
    int inner_unit;
};

/// A cluster takes `each` items, a `wave` apart. It then ends, so that a panel's kernels get in.
struct Turns {
    int items;
    int wave;
    int each;

    template <class Visit>
    __device__ __forceinline__ void take(const Products& all, Visit visit) const {
        const int cluster = int(blockIdx.x / 2);
        const int first = cluster / wave * wave * each + cluster % wave;
        for (int number = first; number < min(items, first + each * wave); number += wave)
            visit(Item(all, number));
    }
};

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
/// Of lines in shared memory that are 128 bytes long and swizzled, in groups of 8.
__device__ inline std::uint64_t descriptor_of(const std::uint8_t* lines) {
    return (__cvta_generic_to_shared(lines) & 0x3ffff) >> 4 | std::uint64_t{1} << 16 |
           std::uint64_t{8 * square_side >> 4} << 32 | std::uint64_t{1} << 62;
}

#define INLAY_4(i) "+r"(sums[i]), "+r"(sums[i + 1]), "+r"(sums[i + 2]), "+r"(sums[i + 3])
#define INLAY_16(i) INLAY_4(i), INLAY_4(i + 4), INLAY_4(i + 8), INLAY_4(i + 12)
#define INLAY_64(i) INLAY_16(i), INLAY_16(i + 16), INLAY_16(i + 32), INLAY_16(i + 48)

/// Four warps start on 64 outer lines times 256 inner ones, for 32 bytes of depth.
__device__ __forceinline__ void start_product(std::uint32_t (&sums)[sums_per_thread],
                                              std::uint64_t outer, std::uint64_t inner, int adds) {
    asm volatile(
        "{ .reg .pred p; setp.ne.b32 p, %130, 0; "
        "wgmma.mma_async.sync.aligned.m64n256k32.s32.u8.u8 {"
        "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, "
        "%19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, %32, %33, %34, %35, "
        "%36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, %48, %49, %50, %51, %52, "
        "%53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63, %64, %65, %66, %67, %68, %69, "
        "%70, %71, %72, %73, %74, %75, %76, %77, %78, %79, %80, %81, %82, %83, %84, %85, %86, "
        "%87, %88, %89, %90, %91, %92, %93, %94, %95, %96, %97, %98, %99, %100, %101, %102, "
        "%103, %104, %105, %106, %107, %108, %109, %110, %111, %112, %113, %114, %115, %116, "
        "%117, %118, %119, %120, %121, %122, %123, %124, %125, %126, %127 "
        "}, %128, %129, p; }"
        : INLAY_64(0), INLAY_64(64)
        : "l"(outer), "l"(inner), "r"(adds));
}
#undef INLAY_4
#undef INLAY_16
#undef INLAY_64
#endif

/// Starts on a stage's squares, and waits for the stage before it.
__device__ __forceinline__ void sum_stage([[maybe_unused]] std::uint32_t (&sums)[sums_per_thread],
                                          [[maybe_unused]] const std::uint8_t* stage,
                                          [[maybe_unused]] bool adds) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    const std::uint64_t outer = descriptor_of(stage + warp_id() / 4 * (square_bytes / 2));
    const std::uint64_t inner = descriptor_of(stage + square_bytes);
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
    for (int k = 0; k < square_side / 32; ++k)
        start_product(sums, outer + 2 * k, inner + 2 * k, int(adds || k > 0));
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
    asm volatile("wgmma.wait_group.sync.aligned 1;" ::: "memory");
#endif
}

__device__ __forceinline__ void await_sums(
    [[maybe_unused]] std::uint32_t (&sums)[sums_per_thread]) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
#pragma unroll
    for (std::uint32_t& sum : sums) asm volatile("" : "+r"(sum)::"memory");
#endif
}

template <class T>
__global__ void __launch_bounds__(summing_threads + warp_size, 1)
    multiply_planes(const __grid_constant__ Scheme<T> scheme, const __grid_constant__ Products all,
                    Turns turns) {
    extern __shared__ std::uint8_t room[];
    __shared__ Arrivals filled[stages];
    __shared__ Arrivals emptied[stages];
    std::uint8_t* const first_stage = room + (0 - __cvta_generic_to_shared(room)) % stage_alignment;
    if (threadIdx.x < stages) {
        filled[threadIdx.x].open();
        emptied[threadIdx.x].open(2 * summing_threads / warp_size);
        Arrivals::publish_opening();
    }
    sync_cluster();

    const int depth = all.outer.depth;
    unsigned step = 0;
    if (threadIdx.x == summing_threads) {
        turns.take(all, [&](Item item) {
            const auto square_of = [&](const Residues& residues, Index square) {
                return residues.bytes + item.plane * residues.plane_bytes +
                       square * depth * square_bytes;
            };
            const Index half = blockIdx.x % 2;
            const std::uint8_t* const outer = square_of(all.outer, item.outer_square);
            const std::uint8_t* const inner =
                square_of(all.inner, Index{2} * item.inner_unit + half);
            for (Index k = 0; k < depth; ++k, ++step) {
                if (step >= stages) emptied[step % stages].wait(int(step / stages - 1));
                std::uint8_t* const stage = first_stage + std::size_t{step % stages} * stage_bytes;
                Arrivals& arrivals = filled[step % stages];
                arrivals.expect(stage_bytes);
                arrivals.load(stage, outer + k * square_bytes, square_bytes);
                arrivals.load_for_pair(stage + (1 + half) * square_bytes, inner + k * square_bytes,
                                       square_bytes);
            }
        });
    } else if (threadIdx.x < summing_threads) {
        const auto release_last = [&] {
            if (lane_id() < 2) emptied[(step - 1) % stages].arrive_in(lane_id());
        };
        // No product reads these zeros. Without them, CUDA 12 runs the products one at a time.
        std::uint32_t sums[sums_per_thread] = {};
        turns.take(all, [&](Item item) {
            for (int k = 0; k < depth; ++k, ++step) {
                filled[step % stages].wait(int(step / stages));
                sum_stage(sums, first_stage + std::size_t{step % stages} * stage_bytes, k > 0);
                if (k > 0) release_last();
            }
            await_sums(sums);
            release_last();

            const Plane& plane = scheme.planes[item.plane];
            const Index patch = Index{item.outer_square} * all.inner_units + item.inner_unit;
            auto* const target = reinterpret_cast<uint4*>(
                all.results + (patch * Scheme<T>::count + item.plane) * patch_bytes);
#pragma unroll
            for (int first = 0; first < sums_per_thread; first += chunk) {
                std::uint32_t words[4] = {};
#pragma unroll
                for (int i = 0; i < chunk; ++i)
                    words[i / 4] |= reduced(sums[first + i], plane) << 8 * (i % 4);
                target[first / chunk * summing_threads + threadIdx.x] =
                    make_uint4(words[0], words[1], words[2], words[3]);
            }
        });
    }
    __syncwarp();
    sync_cluster();  // the other block may still be writing here
}

}  // namespace

template <class T>
void multiply_on_hopper(gpu::Stream& stream, const Scheme<T>& scheme, const Products& all) {
    constexpr int squares_for_a_block = 96;  // about 80 microseconds
    const Turns turns{all.outer_units * all.inner_units * Scheme<T>::count,
                      stream.multiprocessors() / 2,
                      std::max(1, squares_for_a_block / all.outer.depth)};
    constexpr int shared_bytes = stages * stage_bytes + stage_alignment;
    const Index waves = ceil_div(turns.items, Index{turns.wave} * turns.each);
    launch(stream, multiply_planes<T>,
           {2 * waves * turns.wave, summing_threads + warp_size, shared_bytes, Blocks::pairs},
           scheme, all, turns);
}

template decltype(multiply_on_hopper<double>) multiply_on_hopper<double>;
template decltype(multiply_on_hopper<std::complex<double>>)
    multiply_on_hopper<std::complex<double>>;

}  // namespace inlay::kernel::residues
