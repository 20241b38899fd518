#pragma once
// From the planes' products to C.

#include "codelets/emulated/plane_products.cuh"

namespace inlay::kernel::residues {

/// C's rows are outer lines, and are contiguous. It starts at these lines of the products.
template <class S>
struct Target {
    Block<S> c;
    Index first_outer;
    Index first_inner;
    S alpha;
    S beta;
    bool reads;
    bool scales;  ///< A complex infinity would not survive a product with 1.
};

template <class T>
__global__ void __launch_bounds__(256)
    recombine(const __grid_constant__ Scheme<T> scheme, Products all, Target<Native<T>> target) {
    using S = Native<T>;
    constexpr int parts = Scheme<T>::parts;
    const Word word(all);
    const auto for_each_entry_held = [&](auto visit) {
#pragma unroll
        for (int i = 0; i < 4; ++i) {
            const Index outer = word.outer(i);
            const Index inner = word.inner(i);
            const Index row = outer - target.first_outer;
            const Index col = inner - target.first_inner;
            if (row >= 0 && row < target.c.rows && col >= 0 && col < target.c.cols)
                visit(i, target.c.data[row * target.c.ld + col], outer, inner);
        }
    };

    std::uint32_t words[Scheme<T>::count];
#pragma unroll
    for (int p = 0; p < Scheme<T>::count; ++p) words[p] = word.in(all, Scheme<T>::count, p);
    S before[4];
    for_each_entry_held([&](int i, const S& entry, Index /*outer*/, Index /*inner*/) {
        if (target.reads) before[i] = target.scales ? target.beta * entry : entry;
    });

    for_each_entry_held([&](int i, S& entry, Index outer, Index inner) {
        double high[parts] = {};
        double low[parts] = {};
#pragma unroll
        for (int p = 0; p < Scheme<T>::count; ++p) {
            // A conversion takes four times as long as this subtraction.
            const double residue =
                __hiloint2double(0x43300000, int(words[p] >> 8 * i & 0xff)) - 0x1p52;
#pragma unroll
            for (int part = 0; part < parts; ++part) {
                high[part] = fma(residue, scheme.planes[p].high[part], high[part]);
                low[part] = fma(residue, scheme.planes[p].low[part], low[part]);
            }
        }
        const double unit = all.outer.units[outer] * all.inner.units[inner];
        S product;
#pragma unroll
        for (int part = 0; part < parts; ++part) {
            const double fraction = high[part] - rint(high[part] + low[part]);
            const double rest = fma(fraction, scheme.product_low, low[part] * scheme.product_high);
            reinterpret_cast<double*>(&product)[part] =
                fma(fraction, scheme.product_high, rest) * unit;
        }
        entry = target.reads ? target.alpha * product + before[i] : target.alpha * product;
    });
}

}  // namespace inlay::kernel::residues
