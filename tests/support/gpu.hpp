#pragma once

#include "runtime/gpu/gpu.hpp"
#include "tests/support/dense.hpp"

#ifdef INLAY_WITH_CUDA_RUNTIME
#include "runtime/gpu/cuda_stream.hpp"
#endif

namespace inlay::test {

class NeedsGpu : public testing::Test {
protected:
    void SetUp() override {
        if (gpu::inventory().devices.empty()) GTEST_SKIP() << "there is no GPU";
    }
};

#ifdef INLAY_WITH_CUDA_RUNTIME
/// A Dense matrix's twin in the GPU's memory.
template <class T>
class OnGpu {
public:
    explicit OnGpu(Dense<T> dense) : dense_(std::move(dense)) {
        void* data = nullptr;
        gpu::check(cudaMalloc(&data, bytes()), "allocating");
        data_.reset(data);
        gpu::check(cudaMemcpy(data, dense_.storage().data(), bytes(), cudaMemcpyDefault),
                   "copying");
        gpu::check(cudaStreamSynchronize(nullptr), "copying");
    }

    [[nodiscard]] Block<T> block() const { return dense_.at(static_cast<T*>(data_.get())); }
    Dense<T>& fetched() {
        gpu::check(cudaMemcpy(dense_.storage().data(), data_.get(), bytes(), cudaMemcpyDefault),
                   "copying back");
        return dense_;
    }

private:
    std::size_t bytes() { return dense_.storage().size() * sizeof(T); }

    Dense<T> dense_;
    gpu::Owned<void*, cudaFree> data_;
};
#endif

}  // namespace inlay::test
