#include "codelets/base/thin_gemm.hpp"

#include "tests/support/oracle.hpp"
#include "tests/support/placed.hpp"

namespace inlay::test {
namespace {

template <class T>
class ThinProductOf : public testing::Test {};
using Reals = testing::Types<float, double>;
TYPED_TEST_SUITE(ThinProductOf, Reals, );

TYPED_TEST(ThinProductOf, MatchesBlasAtRaggedSizesInEitherLayout) {
    using T = TypeParam;
    Dense<T> square({32, 32}, T(0), true);
    if (!codelets::add_thin_product<T>(1, Dense<T>({32, 1}).block(), Dense<T>({1, 32}).block(),
                                       square.block()))
        GTEST_SKIP() << "this processor has neither AVX2 nor AVX-512";
    for_all([] {
        const Index cols = between(32, 100);
        const Index rows = cols + between(0, 20);
        const Index depth = either() ? between(1, 12) : between(380, 400);  // one pass, or two
        const auto a = any_dense<T>({rows, depth});
        const auto b = any_dense<T>({depth, cols});
        auto expected = any_dense<T>({rows, cols});
        auto c = expected.in_layout(true);
        RC_ASSERT(codelets::add_thin_product<T>(-2, a.in_layout(either()).block(),
                                                b.in_layout(either()).block(), c.block()));
        oracle::Reference<T>::gemm('N', 'N', -2, a.block(), b.block(), 1, expected.block());
        must(close(c, expected, double(depth + 2) * epsilon<T>));
    });
}

}  // namespace
}  // namespace inlay::test
