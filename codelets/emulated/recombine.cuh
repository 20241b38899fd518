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

/// A thread takes one word of each plane, which is two neighbours in each of two rows.
template <class T>
__global__ void __launch_bounds__(256)
    recombine(const __grid_constant__ Scheme<T> scheme, Products all, Target<Native<T>> target) {
    using S = Native<T>;
    constexpr int parts = Scheme<T>::parts;
    constexpr int patch_words = patch_bytes / 4;
    const Index patch = global_thread() / patch_words;
    const int word = int(global_thread() % patch_words);
    const int holder = word / 4 % summing_threads;
    const Index first_outer = patch / all.inner_units * square_side +
                              Index{holder / warp_size * 16 + holder % warp_size / 4};
    const Index first_inner =
        patch % all.inner_units * line_unit +
        Index{(word / 4 / summing_threads * 4 + word % 4) * 8 + holder % 4 * 2};
    const auto for_each_entry_held = [&](auto visit) {
#pragma unroll
        for (int i = 0; i < 4; ++i) {
            const Index outer = first_outer + Index{i / 2 * 8};
            const Index inner = first_inner + i % 2;
            const Index row = outer - target.first_outer;
            const Index col = inner - target.first_inner;
            if (row >= 0 && row < target.c.rows && col >= 0 && col < target.c.cols)
                visit(i, target.c.data[row * target.c.ld + col], outer, inner);
        }
    };

    std::uint32_t words[Scheme<T>::count];
    const auto* const source = reinterpret_cast<const std::uint32_t*>(all.results) +
                               patch * Scheme<T>::count * patch_words + word;
#pragma unroll
    for (int p = 0; p < Scheme<T>::count; ++p) words[p] = source[Index{p} * patch_words];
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
