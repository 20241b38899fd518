#include "codelets/emulated/emulated_gemm.hpp"

#include <fmt/format.h>

#include <cstring>

#include "tests/support/algebra.hpp"
#include "tests/support/gpu.hpp"

namespace inlay::test {
namespace {

template <class T>
class ModuliOf : public testing::Test {};
using Fp64Types = testing::Types<double, std::complex<double>>;
TYPED_TEST_SUITE(ModuliOf, Fp64Types);

// The kernels' arithmetic, on one product of integers.
TYPED_TEST(ModuliOf, GiveBackAProduct) {
    const auto scheme = emulated::make_scheme<TypeParam>();
    for_all([&] {
        const auto any = [&] { return between(-1, 1) * between(0, Index(scheme.longest / 2)); };
        const std::array<Index, 2> a{any(), is_complex<TypeParam> ? any() : 0};
        const std::array<Index, 2> b{any(), is_complex<TypeParam> ? any() : 0};
        std::array<double, 2> high{};
        std::array<double, 2> low{};
        for (const emulated::Plane& plane : scheme.planes) {
            const auto reduced = [&](std::uint64_t value) {
                return value - (value * plane.reciprocal >> (32 + plane.shift)) * plane.modulus;
            };
            const auto residue = [&](const std::array<Index, 2>& parts) {
                std::uint64_t sum = plane.without_bias;
                for (int byte = 0; byte < 16; ++byte) {
                    sum += ((parts[byte / 8] + emulated::bias) >> byte % 8 * 8 & 0xff) *
                           (plane.worth[byte / 8][byte / 4 % 2] >> byte % 4 * 8 & 0xff);
                }
                return reduced(sum);
            };
            const Index sum = between(0, emulated::deepest * 255 * 255);
            RC_ASSERT(reduced(sum) == std::uint64_t(sum % plane.modulus));
            const Index signed_sum = between(-1, 1) * between(0, emulated::deepest * 128 * 128);
            RC_ASSERT((Index(reduced(signed_sum + plane.above_signed_sums)) - signed_sum) %
                          plane.modulus ==
                      0);
            for (int part = 0; part < 2; ++part) {
                high[part] += double(reduced(residue(a) * residue(b))) * plane.high[part];
                low[part] += double(reduced(residue(a) * residue(b))) * plane.low[part];
            }
        }
        const std::array wanted{double(__int128_t{a[0]} * b[0] - __int128_t{a[1]} * b[1]),
                                double(__int128_t{a[0]} * b[1] + __int128_t{a[1]} * b[0])};
        for (int part = 0; part < 2; ++part) {
            const double fraction = high[part] - std::rint(high[part] + low[part]) + low[part];
            RC_ASSERT(std::abs(fraction * scheme.product_high - wanted[part]) <=
                      0x1p-51 * std::abs(wanted[part]) + 0x1p-75 * scheme.product_high);
        }
    });
}

#ifdef INLAY_WITH_CUDA

template <class T>
class GpuEmulationOf : public NeedsGpu {
protected:
    struct Results {
        Dense<T> emulated;
        Dense<T> native;
        double share;  ///< Of the work that was emulated.
    };

    static Results multiply(const Product<T>& product, const Dense<T>& a, const Dense<T>& b,
                            const Dense<T>& c, double room = 1e10) {
        static gpu::Stream& stream = *new gpu::Stream(nullptr);
        const OnGpu left(a);
        const OnGpu right(b);
        OnGpu native(c);
        const auto emulation = std::make_shared<Emulation>(engine(), room);
        std::vector<Dense<T>> by_path;
        double flops = 0;
        for (const EmulationPath path : emulation->paths()) {
            OnGpu emulated(c);
            const codelets::EmulatedGemm<T> codelet{product, emulation, path};
            codelet.cuda(stream, left.block(), right.block(), emulated.block());
            by_path.push_back(emulated.fetched());
            flops += codelet.cost(a.shape(), b.shape(), c.shape()).flops;
        }
        // Their products of bytes are exact, so the paths agree in every bit.
        EXPECT_EQ(std::memcmp(by_path.front().storage().data(), by_path.back().storage().data(),
                              by_path.front().storage().size() * sizeof(T)),
                  0);
        codelets::Gemm<T>{product}.cuda(stream,
                                        left.block().row_range(a.rows() - c.rows(), c.rows()),
                                        right.block(), native.block());
        return {by_path.front(), native.fetched(), emulation->flops() / flops};
    }
    static Results multiply(const Dense<T>& a, const Dense<T>& b) {
        return multiply({1, 0}, a, b, Dense<T>({a.rows(), b.cols()}, T(not_a_number)));
    }

    /// The largest error of an entry over that entry of |A| |B|, by sums in extended precision.
    static double worst_error(const Dense<T>& a, const Dense<T>& b, const Dense<T>& c) {
        using Long = std::complex<long double>;
        double worst = 0;
        c.for_each([&](Index row, Index col) {
            Long sum = 0;
            long double size = 0;
            for (Index k = 0; k < a.cols(); ++k) {
                const Long term = Long(a(row, k)) * Long(b(k, col));
                sum += term;
                size += std::abs(term);
            }
            const auto error = double(std::abs(Long(c(row, col)) - sum) / size);
            worst = error <= worst ? worst : error;
        });
        return worst;
    }
};
TYPED_TEST_SUITE(GpuEmulationOf, Fp64Types);

TYPED_TEST(GpuEmulationOf, AnyShapeAndLayout) {
    using T = TypeParam;
    for_all([&] {
        const Shape shape{between(1, 600), between(1, 600)};
        const Index depth = between(1, 8) * between(40, 100);
        const auto a = Dense<T>::random({shape.rows + between(0, 300), depth}, 1, either());
        const auto b = Dense<T>::random({depth, shape.cols}, 2, either());
        const auto c = Dense<T>::random(shape, 3, either());
        const auto conjugates = [&](const Dense<T>& x) {
            return is_complex<T> && x.block().row_major != c.block().row_major && either();
        };
        const auto found =
            this->multiply({T(-0.5), T(between(0, 2)), conjugates(a), conjugates(b)}, a, b, c);
        must(close(found.emulated, found.native, 1e-13));
        RC_ASSERT(found.share == 1 || depth < 200);
    });
}

TYPED_TEST(GpuEmulationOf, GoesInPiecesOrNativelyWhereRoomIsShort) {
    using T = TypeParam;
    const auto a = Dense<T>::random({2600, 1500}, 1);
    const auto b = Dense<T>::random({1500, 1300}, 2);
    const auto c = Dense<T>::random({2500, 1300}, 3);
    for (const double room : {1e6, 9e6 * emulated::Scheme<T>::count}) {
        const auto found = this->multiply({1, 2}, a, b, c, room);
        EXPECT_TRUE(close(found.emulated, found.native, 1e-12));
        EXPECT_EQ(found.share, room > 1e6 ? 1 : 0);
    }
    const auto deep = this->multiply(Dense<T>({3, 70000}, 255), Dense<T>({70000, 2}, -1));
    EXPECT_TRUE(close(deep.emulated, Dense<T>({3, 2}, -255 * 70000), 1e-15));
    EXPECT_EQ(deep.share, 1);
}

TYPED_TEST(GpuEmulationOf, IsWithinTenTimesNativesError) {
    using T = TypeParam;
    constexpr Index depth = 1024;
    std::mt19937_64 bits(1);
    const auto power = [&](double spread) {
        return std::exp2(std::uniform_real_distribution(-spread, spread)(bits));
    };
    struct Kind {
        const char* name;
        std::function<void(T&, Index line, Index k, bool of_a)> change;
        std::optional<double> share;
    };
    const std::vector<Kind> kinds{
        {"uniform", [](T&, Index, Index, bool) {}, 1},
        {"positive", [](T& x, Index, Index, bool) { x += 0.5; }, 1},
        {"constant", [](T& x, Index line, Index, bool) { x = 0.1 * double(line + 1); }, 1},
        {"scaled lines", [](T& x, Index line, Index, bool) { x *= std::pow(1e7, line - 12); }, 1},
        {"cancelling",
         [](T& x, Index line, Index k, bool of_a) {
             x = (std::cos(double(line + k % 512)) + 1e-9 * x) * (of_a && k >= 512 ? -1.0 : 1.0);
         },
         1},
        {"mildly scaled entries", [&](T& x, Index, Index, bool) { x *= power(0.8); }, {}},
        {"near the guard's limit",
         [](T& x, Index, Index k, bool of_a) {
             x = (std::real(x) < 0 ? -1 : 1) * ((k % 2 == 0) == of_a ? 1 : 0.08) * (1.0 + x / 50.0);
         },
         1},
        {"scaled entries", [&](T& x, Index, Index, bool) { x *= power(30); }, 0},
        {"scaled within",
         [](T& x, Index, Index k, bool of_a) { x *= std::pow(1.1, of_a ? k : -k); }, 0},
        {"one large entry", [](T& x, Index, Index k, bool of_a) { x *= k == int(of_a) ? 1e9 : 1; },
         0}};
    for (const Kind& kind : kinds) {
        auto a = Dense<T>::random({24, depth}, 1);
        auto b = Dense<T>::random({depth, 24}, 2);
        a.for_each([&](Index row, Index k) { kind.change(a(row, k), row, k, true); });
        b.for_each([&](Index k, Index col) { kind.change(b(k, col), col, k, false); });
        const auto found = this->multiply(a, b);
        const double ratio =
            this->worst_error(a, b, found.emulated) / this->worst_error(a, b, found.native);
        this->RecordProperty(kind.name,
                             fmt::format("{:.2f} of native's, {} emulated", ratio, found.share));
        EXPECT_LT(ratio, 10) << kind.name;
        EXPECT_EQ(found.share, kind.share.value_or(found.share)) << kind.name;
    }
}

TYPED_TEST(GpuEmulationOf, OddValuesComeOutAsNatively) {
    using T = TypeParam;
    const auto usual = Dense<T>::random({400, 9}, 2);
    for (const double scale : {not_a_number, HUGE_VAL, 1e-310, 1e-170, 1e200}) {
        auto odd = Dense<T>::random({9, 400}, 1);
        for (Index k = 0; k < odd.cols(); ++k)
            odd(4, k) *= std::isfinite(scale) || k == 7 ? scale : 1;
        for (auto found : {this->multiply(odd, usual),
                           this->multiply(usual.under(Op::transpose), odd.under(Op::transpose))}) {
            EXPECT_EQ(found.share, 0) << scale;
            EXPECT_EQ(std::memcmp(found.emulated.storage().data(), found.native.storage().data(),
                                  found.native.storage().size() * sizeof(T)),
                      0)
                << scale;
        }
    }
    auto with_zeros = Dense<T>::random({9, 400}, 1);
    for (Index k = 0; k < with_zeros.cols(); ++k) with_zeros(4, k) = 0;
    with_zeros(5, 5) = 1e-320;
    const auto found = this->multiply(with_zeros, usual);
    EXPECT_EQ(found.share, 1);
    EXPECT_TRUE(close(found.emulated, found.native, 1e-14));
    for (Index col = 0; col < 9; ++col) EXPECT_EQ(found.emulated(4, col), T(0));
}

#endif

}  // namespace
}  // namespace inlay::test
