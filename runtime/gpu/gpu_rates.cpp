// What a GPU sustains. Data sheets do not say: cards differ in their tensor cores and their slots.

#include <random>

#include "runtime/base/clock.hpp"
#include "runtime/gpu/cuda_stream.hpp"
#include "runtime/gpu/gpu.hpp"

namespace inlay::gpu {
namespace {

constexpr int order = 4096;
constexpr std::size_t matrix_bytes = sizeof(double) * order * order;

/// Zeros would draw less power than real data, and run faster. These bits are a modest number in
/// each of the three formats.
void fill_with_noise(std::byte* data, cudaStream_t stream) {
    std::vector<std::uint16_t> words(1 << 16);
    std::minstd_rand bits;
    for (std::uint16_t& word : words) word = (bits() & 0x83ff) | 0x3800;
    std::size_t filled = words.size() * sizeof(std::uint16_t);
    check(cudaMemcpyAsync(data, words.data(), filled, cudaMemcpyDefault, stream), "filling");
    check(cudaStreamSynchronize(stream), "filling");
    for (; filled < matrix_bytes; filled *= 2)
        check(cudaMemcpyAsync(data + filled, data, filled, cudaMemcpyDefault, stream), "filling");
}

template <class Factor>
double gemm_rate(Stream& stream, std::byte* data, cudaDataType type, cublasComputeType_t sums) {
    const Factor one = 1;
    const Factor zero = 0;
    const auto seconds_for = [&](int products) {
        const double start = now();
        for (int i = 0; i < products; ++i) {
            check(cublasGemmEx(stream.cublas(), CUBLAS_OP_N, CUBLAS_OP_N, order, order, order, &one,
                               data, type, order, data, type, order, &zero, data + matrix_bytes,
                               type, order, sums, CUBLAS_GEMM_DEFAULT),
                  "timing GEMM");
        }
        check(cudaStreamSynchronize(stream.handle()), "timing GEMM");
        return now() - start;
    };
    seconds_for(1);  // it loads the kernel
    constexpr double round_seconds = 0.05;
    const int products = 1 + int(round_seconds / seconds_for(1));
    // The best of three, in case something else is using the card.
    const double least =
        std::min({seconds_for(products), seconds_for(products), seconds_for(products)});
    return 2.0 * order * order * order * products / least;
}

double copy_rate(void* to, const void* from, cudaStream_t stream) {
    constexpr double seconds = 0.5;
    const double start = now();
    double bytes = 0;
    for (; now() - start < seconds; bytes += matrix_bytes) {
        check(cudaMemcpyAsync(to, from, matrix_bytes, cudaMemcpyDefault, stream), "timing a copy");
        check(cudaStreamSynchronize(stream), "timing a copy");
    }
    return bytes / (now() - start);
}

}  // namespace

DeviceRates measure(const Device& device, DeviceRates rates) {
    on_device(device.id, [&] {
        Stream stream(cudaStreamPerThread);
        auto* const data = static_cast<std::byte*>(stream.scratch(2 * matrix_bytes));
        fill_with_noise(data, stream.handle());
        rates.fp64 = gemm_rate<double>(stream, data, CUDA_R_64F, CUBLAS_COMPUTE_64F);
        rates.fp32 = gemm_rate<float>(stream, data, CUDA_R_32F, CUBLAS_COMPUTE_32F);
        rates.fp16 = gemm_rate<float>(stream, data, CUDA_R_16F, CUBLAS_COMPUTE_32F);
    });
    return rates;
}

CopyRates measure_copies(const Device& device) {
    CopyRates rates;
    on_device(device.id, [&] {
        Stream stream(cudaStreamPerThread);
        auto* const data = static_cast<std::byte*>(stream.scratch(2 * matrix_bytes));
        void* const host = stream.mapped(matrix_bytes);
        fill_with_noise(data, stream.handle());
        rates.memory = 2 * copy_rate(data + matrix_bytes, data, stream.handle());
        rates.bus = std::min(copy_rate(host, data, stream.handle()),
                             copy_rate(data, host, stream.handle()));
    });
    return rates;
}

}  // namespace inlay::gpu
