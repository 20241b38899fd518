#include "codelets/eigen/apply_bundles.hpp"

#include <array>
#include <vector>

#include "codelets/base/widest_vectors.hpp"

namespace inlay::codelets {
namespace {

/// A few columns of Z, packed by rows. A bundle's V^H Z for them stays in registers, where BLAS
/// would pack both operands again for each small product.
template <class T, int VectorBytes>
class PackedColumns {
    using R = Real<T>;
    using Vector [[gnu::vector_size(VectorBytes)]] = R;
    static constexpr int lanes = VectorBytes / sizeof(R);
    /// A complex row has the real parts in one, and the imaginary parts in the other.
    static constexpr int vectors = is_complex<T> ? 2 : VectorBytes == 64 ? 3 : 1;

    struct alignas(VectorBytes) Row {
        Vector parts[vectors];

        [[gnu::always_inline]] void add(T factor, const Row& other) {
#pragma GCC unroll 3
            for (int i = 0; i < vectors; ++i) parts[i] += std::real(factor) * other.parts[i];
            if constexpr (is_complex<T>) {
                parts[0] -= factor.imag() * other.parts[1];
                parts[1] += factor.imag() * other.parts[0];
            }
        }
    };

public:
    static constexpr Index width = is_complex<T> ? lanes : vectors * lanes;

    explicit PackedColumns(Sweeps sweeps)
        : sweeps_(sweeps), rows_(sweeps.order + 2 * Index{band_width}) {}

    [[gnu::always_inline]] void transform(Block<const T> bundles, Block<T> z) {
        for_each_part(z, [](R& packed, const R& given) { packed = given; });
        for (Index group = sweeps_.groups() - 1, next = 0; group >= 0; --group) {
            for (Index top = group * band_width; top + 1 < z.rows; top += band_width) {
                for (Index i = Sweeps::bundles_in_a_step - 1; i >= 0; --i)
                    apply(&bundles(0, next++), &rows_[top + i * Bundle::size]);
            }
        }
        for_each_part(z, [](const R& packed, R& given) { given = packed; });
    }

private:
    [[gnu::always_inline]] void for_each_part(Block<T> z, auto visit) {
        constexpr Index in_a_pass = 32;  // so that both sides stay in the first cache
        for (Index first = 0; first < z.rows; first += in_a_pass) {
            for (Index col = 0; col < z.cols; ++col) {
                for (Index row = first; row < std::min(z.rows, first + in_a_pass); ++row) {
                    R* const packed = reinterpret_cast<R*>(&rows_[row]) + col;
                    R* const given = reinterpret_cast<R*>(z.data + col * z.ld + row);
                    visit(packed[0], given[0]);
                    if constexpr (is_complex<T>) visit(packed[lanes], given[1]);
                }
            }
        }
    }

    [[gnu::always_inline]] static void apply(const T* v, Row* z) {
        constexpr Index prefetched_in_a_row = Bundle::entries / Bundle::rows;
        Row weights[Bundle::size] = {};
        for (int i = 1; i < Bundle::rows; ++i) {
            __builtin_prefetch(v + 2 * Index{Bundle::entries} + i * prefetched_in_a_row);
            const Row row = z[i];
#pragma GCC unroll 8
            for (int j = 0; j < Bundle::size; ++j)
                weights[j].add(conjugate(v[j * Bundle::ld + i]), row);
        }
#pragma GCC unroll 8
        for (int i = 0; i < Bundle::size; ++i) {
            Row sum{};
#pragma GCC unroll 8
            for (int j = i; j < Bundle::size; ++j)
                sum.add(-v[Bundle::t + j * Bundle::size + i], weights[j]);
            weights[i] = sum;
        }
        constexpr int together = vectors == 1 ? 6 : 2;  // rows, to hide the latency of each sum
        for (int first = 0; first < Bundle::rows; first += together) {
            Row rows[together];
#pragma GCC unroll 6
            for (int i = 0; i < together; ++i) rows[i] = z[first + i];
#pragma GCC unroll 48
            for (int k = 0; k < together * Bundle::size; ++k) {
                const int i = k % together;
                rows[i].add(v[k / together * Bundle::ld + first + i], weights[k / together]);
            }
#pragma GCC unroll 6
            for (int i = 0; i < together; ++i) z[first + i] = rows[i];
        }
    }

    Sweeps sweeps_;
    std::vector<Row> rows_;
};

}  // namespace

template <class T>
void ApplyBundles<T>::cpu(Block<const T> bundles, Block<T> z) const {
    with_widest_vectors([&]<int VectorBytes>() __attribute__((always_inline)) {
        PackedColumns<T, VectorBytes> packed({z.rows, sweeps});
        for (Index first = 0; first < z.cols; first += packed.width)
            packed.transform(bundles,
                             z.sub(0, first, z.rows, std::min(packed.width, z.cols - first)));
    });
}

INLAY_INSTANTIATE(ApplyBundles);

}  // namespace inlay::codelets
