#pragma once

#include "codelets/base/runner.hpp"
#include "codelets/blas/gemm.hpp"
#include "codelets/eigen/bulges.hpp"

namespace inlay::codelets {

/// Y += A V, for the part of a Hermitian A that some columns of its lower triangle stand for. The
/// strip starts on the diagonal. All three are column-major.
template <class T>
struct MultiplyStrip {
    static constexpr const char* name = "multiply_strip";

    [[nodiscard]] Cost cost(Shape strip, Shape v, Shape /*y*/) const {
        const double entries = double(2 * strip.rows - strip.cols) * double(strip.cols);
        return cost_of<T>(2 * entries * double(v.cols), 3 * v.entries(), 0.75);
    }
    void cpu(Block<const T> strip, Block<const T> v, Block<T> y) const;
    void cuda(gpu::Stream& stream, Block<const T> strip, Block<const T> v, Block<T> y) const;

private:
    /// What lies below the top square, and its mirror image.
    static void add_rest(const auto& run, Block<const T> strip, Block<const T> v, Block<T> y) {
        const Index top = strip.cols;
        const Block<const T> rest = strip.row_range(top, strip.rows - top);
        if (rest.rows == 0) return;
        run(Gemm<T>{{1, 1}}, rest, v.row_range(0, top), y.row_range(top, rest.rows));
        run(Gemm<T>{{1, 1, is_complex<T>}}, rest.transposed(), v.row_range(top, rest.rows),
            y.row_range(0, top));
    }
};

template <class T>
void calibrate_multiply_strip(const Workbench<T>& on, const auto& time) {
    if constexpr (Scalar<T>) {
        const Range all{0, on.height};
        time(MultiplyStrip<T>{}, read(on.panel), read(on.panel.sub(all, {0, band_width})),
             readwrite(on.thin.sub(all, {0, band_width})));
    }
}

}  // namespace inlay::codelets
