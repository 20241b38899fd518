// Solves A x = b in device memory that the program fills on its own stream.

#include <cuda_runtime.h>

#include <cstdio>
#include <inlay/inlay.hpp>
#include <memory>
#include <random>
#include <vector>

namespace {

void check(cudaError_t status) {
    if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

std::shared_ptr<double> upload(const std::vector<double>& values, cudaStream_t stream) {
    double* data = nullptr;
    const std::size_t bytes = values.size() * sizeof(double);
    check(cudaMalloc(&data, bytes));
    std::shared_ptr<double> owner(data, cudaFree);
    check(cudaMemcpyAsync(data, values.data(), bytes, cudaMemcpyHostToDevice, stream));
    return owner;
}

}  // namespace

int main() try {
    constexpr inlay::Index n = 4096;
    std::vector<double> entries(n * n);
    std::vector<double> rhs(n);
    std::mt19937_64 random;
    std::uniform_real_distribution<double> uniform(-1, 1);
    for (inlay::Index i = 0; i < n * n; ++i) rhs[i % n] += entries[i] = uniform(random);

    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    const auto a = upload(entries, stream);
    const auto b = upload(rhs, stream);

    const inlay::Runtime runtime({.gpus = 1});
    runtime.set_stream(stream);  // calls start after the copies above
    const auto x = inlay::view(b.get(), n, 1, n);
    if (inlay::gesv(runtime, inlay::view(a.get(), n, n, n), x).singular()) return 1;

    check(cudaMemcpy(rhs.data(), b.get(), n * sizeof(double), cudaMemcpyDeviceToHost));
    for (double& value : rhs) value -= 1;
    const double error = inlay::norm(runtime, inlay::Norm::max, inlay::view(rhs.data(), n, 1, n));
    std::printf("largest error: %.1e\n", error);
    check(cudaStreamDestroy(stream));
    return error < 1e-7 ? 0 : 1;
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
