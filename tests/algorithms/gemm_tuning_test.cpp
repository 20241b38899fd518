#include "algorithms/blas/blas_plan.hpp"

#include "codelets/blas/gemm.hpp"
#include "tests/support/harness.hpp"

namespace inlay::test {
namespace {

Shape tile_for(Shape c, Index cores, double model_error) {
    DeviceModel core("core", {.fp64 = 30e9, .bandwidth = 5e9, .task_latency = 3e-6});
    core.codelet("gemm/64").restore({.error = model_error});
    const ProductCost cost = [](Shape a, Shape b, Shape tile) {
        return codelets::Gemm<double>{}.cost(a, b, tile);
    };
    return best_product_tile(c, 8000, cost, core, cores);
}

TEST(ProductTile, SteadyCoresGetOneSquareTileEach) {
    EXPECT_EQ(tile_for({8000, 8000}, 16, 0), (Shape{2000, 2000}));
    EXPECT_EQ(tile_for({32000, 2000}, 16, 0), (Shape{2000, 2000}));
}

TEST(ProductTile, UnsteadyCoresGetTwoEachUnlessThereIsOneCore) {
    EXPECT_EQ(tile_for({8000, 8000}, 16, 0.2).entries(), 2000 * 1000);
    EXPECT_EQ(tile_for({8000, 8000}, 1, 0.2), (Shape{8000, 8000}));
}

TEST(ProductTile, AnEmptyProductStillHasATile) {
    EXPECT_GT(tile_for({0, 0}, 4, 0.1).entries(), 0);
}

}  // namespace
}  // namespace inlay::test
