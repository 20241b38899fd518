#pragma once
// For the peers that NVIDIA's libraries give. It is empty in a build without CUDA.

#ifdef INLAY_WITH_CUDA

#include "codelets/entrywise/hpl_generator.hpp"
#include "codelets/vendor/cublas.hpp"
#include "drivers/common/array.hpp"
#include "runtime/base/clock.hpp"
#include "runtime/starpu/engine.hpp"

namespace inlay::bench {

/// The engine's first GPU, used directly, on the default stream.
class Card {
public:
    explicit Card(const Engine& engine)
        : source_(gpu::memory_source(selected(engine.resources().gpus.front().device))) {
        // To fill them again would take most of a small case's time.
        const MemoryPool::Usage pool = engine.pool(0).usage();
        if (pool.held > pool.capacity / 32) engine.trim_pools();
    }

    /// It lasts, as the libraries take longer to start a handle than to do most cases.
    static gpu::Stream& stream() {
        static auto& kept = *new gpu::Stream(nullptr);
        return kept;
    }

    template <class T>
    [[nodiscard]] Array<T> array(Shape shape) const {
        return Array<T>(shape, source_);
    }

    [[nodiscard]] Array<char> bytes(std::size_t count) const {
        constexpr Index page = 4096;
        return array<char>({page, ceil_div(Index(count), page)});
    }

    /// Calls cuBLAS. A matrix stands for its address and its leading dimension.
    void blas(auto routine, const auto&... arguments) {
        gpu::check(std::apply(routine, std::tuple_cat(std::tuple(stream().cublas()),
                                                      for_cublas(arguments)...)),
                   "a peer in cuBLAS");
    }
    /// From the left, with the top square of A.
    template <class T>
    void trsm(Triangle triangle, Diagonal diagonal, Block<T> a, Block<T> b) {
        blas(form_for<T>(cublasStrsm, cublasDtrsm, cublasCtrsm, cublasZtrsm), CUBLAS_SIDE_LEFT,
             cublas::fill(triangle), CUBLAS_OP_N, cublas::diagonal(diagonal), b.rows, b.cols, T(1),
             a, b);
    }

    Array<double> random(Index order) {
        Array<double> a = array<double>({order, order});
        codelets::GenerateHpl<double>{Range{0, order}, 0, order}.cuda(stream(), a.block());
        return a;
    }

    static double time(const std::function<void()>& launch) {
        gpu::check(cudaDeviceSynchronize(), "a peer's set-up");
        const double start = now();
        launch();
        gpu::check(cudaDeviceSynchronize(), "a peer's run");
        return now() - start;
    }

private:
    /// cuBLAS takes a scalar by its address, which must be aligned as its own complex types are.
    template <class Own>
    struct ScalarArgument {
        Own value;
        operator const Own*() const { return &value; }  // NOLINT(google-explicit-constructor)
    };
    template <class Argument>
    static auto for_cublas(const Argument& argument) {
        if constexpr (Scalar<Argument>) {
            return std::tuple(ScalarArgument<cublas::Own<Argument>>{cublas::scalar(argument)});
        } else if constexpr (std::is_enum_v<Argument>) {
            return std::tuple(argument);
        } else if constexpr (std::is_integral_v<Argument>) {
            return std::tuple(narrow(argument));
        } else {
            return std::tuple(cublas::entries(argument), narrow(argument.ld));
        }
    }

    static gpu::Device selected(const gpu::Device& device) {
        gpu::check(cudaSetDevice(device.id), "selecting a GPU");
        return device;
    }

    MemoryPool::Source source_;
};

}  // namespace inlay::bench

#endif
