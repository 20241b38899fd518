#pragma once

#include "codelets/base/runner.hpp"
#include "codelets/eigen/bulges.hpp"
#include "codelets/entrywise/copy.hpp"
#include "codelets/qr/inner_products.hpp"

namespace inlay::codelets {

/// For H = I - V T V^H and Y = A V, H^H A H is A - [V W] [W V]^H, where W = X - V T^H V^H X / 2 and
/// X = Y T. This writes [V W V], and overwrites Y.
template <class T>
struct TwoSidedFactors {
    static constexpr const char* name = "two_sided_factors";
    static constexpr bool divisible = true;

    [[nodiscard]] Cost cost(Shape v, Shape /*t*/, Shape /*y*/, Shape /*factors*/) const {
        return cost_of<T>(6 * v.entries() * double(v.cols), 11 * v.entries(), 0.6, 7);
    }
    void cpu(Block<const T> v, Block<const T> t, Block<T> y, Block<T> factors) const;
    void cuda(gpu::Stream& stream, Block<const T> v, Block<const T> t, Block<T> y,
              Block<T> factors) const;

private:
    static void form(const auto& run, Block<const T> v, Block<const T> t, Block<T> y,
                     Block<T> factors) {
        const auto part = [&](Index number) {
            return factors.sub(0, number * v.cols, v.rows, v.cols);
        };
        const Block<T> w = part(1);
        const Block<T> along_v = y.row_range(0, v.cols);
        const Block<T> weights = part(0).row_range(0, v.cols);
        run(Gemm<T>{{1, 0}}, y, t, w);
        run(InnerProducts<T>{}, v, w, along_v);
        run(Gemm<T>{{-0.5, 0, is_complex<T>}}, t.transposed(), along_v, weights);
        run(Gemm<T>{{1, 1}}, v, weights, w);
        for (const Index copy : {0, 2}) run(Copy<T>::all_of({v.rows, v.cols}), v, part(copy));
    }
};

template <class T>
void calibrate_two_sided_factors(const Workbench<T>& on, const auto& time) {
    if constexpr (Scalar<T>) {
        const Range all{0, on.height};
        const Range thin{0, band_width};
        time(TwoSidedFactors<T>{}, read(on.panel.sub(all, thin)), read(on.triangle.sub(thin, thin)),
             readwrite(on.thin.sub(all, thin)),
             write(on.thin.sub(all, {band_width, on.thin.cols()})));
    }
}

}  // namespace inlay::codelets
