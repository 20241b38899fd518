#include "tests/support/stack.hpp"

namespace inlay::test {
namespace {

template <class T>
class GridBatchesOf : public LocalOnly {};
TYPED_TEST_SUITE(GridBatchesOf, Scalars);

/// It lies on both sides of the sizes at which the kernels change.
Index any_item_order() {
    const Index kind = between(0, 5);
    return kind == 0 ? between(35, 70) : kind <= 2 ? between(0, 7) : between(0, 34);
}

template <class T>
double tolerance_at(Index order) {
    return 20 * epsilon<T> * double(order + 1);
}

/// Well conditioned, with its large entries off the diagonal.
template <class T>
Dense<T> needing_pivots(Index order, Index seed) {
    const auto tame = Dense<T>::tame(order, seed);
    Dense<T> a(tame.shape());
    a.for_each([&](Index i, Index j) { a(i, j) = tame((i + seed) % order, j); });
    return a;
}

template <class T>
Dense<T> with_zero_column(Dense<T> a, Index col) {
    for (Index row = 0; row < a.rows(); ++row) a(row, col) = 0;
    return a;
}

void must_sum_up(const BatchStatus& status, List<Index>& info) {
    const std::vector<Index> infos = info.result();
    const auto first = std::ranges::find_if(infos, std::identity());
    RC_ASSERT(status.failed == std::ranges::count_if(infos, std::identity()));
    RC_ASSERT(status.first == (first == infos.end() ? -1 : first - infos.begin()));
    RC_ASSERT(status.info == (first == infos.end() ? 0 : *first));
}

template <class T>
void must_factor_lu(Shape shape, Index count) {
    const Index steps = std::min(shape.rows, shape.cols);
    Stack<T> a(count, [&](Index item) {
        auto random = Dense<T>::random(shape, item);
        if (item == 1 && steps > 0) random(0, 0) = Real<T>(not_a_number);
        return item == 2 && steps > 0 ? with_zero_column(random, steps / 2) : random;
    });
    List<Index> pivots(count * steps);
    List<Index> info(count);
    const BatchStatus status = getrf(runtime(), a.batch(), pivots.span(), info.span());
    must_sum_up(status, info);
    const std::vector<Index> rows = pivots.result();
    for (Index item = 0; const Dense<T>& found : a.result()) {
        if (item++ == 1) continue;
        Dense<T> swapped = a.given[item - 1];
        for (Index t = 0; t < steps; ++t) {
            for (Index col = 0; col < shape.cols; ++col)
                std::swap(swapped(t, col), swapped(rows[(item - 1) * steps + t] - 1, col));
        }
        Dense<T> lower = triangle_of(Triangle::lower, top_left(found, {shape.rows, steps}));
        for (Index i = 0; i < steps; ++i) lower(i, i) = 1;
        must(close(lower, Dense<T>(lower.shape()), is_complex<T> ? 1.42 : 1));
        const Dense<T> upper = triangle_of(Triangle::upper, top_left(found, {steps, shape.cols}));
        must(close(product(lower, upper), swapped, tolerance_at<T>(steps)));
        RC_ASSERT(info.result()[item - 1] == (item == 3 && steps > 0 ? steps / 2 + 1 : 0));
    }
}

TYPED_TEST(GridBatchesOf, LuLeavesASingularOrNanItemToItself) {
    for_a_few([] {
        draw_setting();
        const Index rows = any_item_order();
        must_factor_lu<TypeParam>({rows, either() ? rows : any_item_order()}, between(0, 9));
    });
}

template <class T>
void must_solve_by_lu(Index n, Index columns, Index count) {
    const auto matrix = [&](Index item) {
        const Dense<T> a = needing_pivots<T>(n, item);
        return item == 1 && n > 0 ? with_zero_column(a, n - 1) : a;
    };
    const auto sides = random_items<T>({n, columns});
    const auto is_singular = [&](Index item) { return item == 1 && n > 0; };
    Stack<T> a(count, matrix);
    Stack<T> b(count, sides);
    List<Index> pivots(count * n);
    List<Index> info(count);
    must_sum_up(gesv(runtime(), a.batch(), b.batch(), pivots.span(), info.span()), info);
    Stack<T> again(count, matrix);
    Stack<T> unpivoted(count, sides);
    RC_ASSERT(gesv(runtime(), again.batch(), unpivoted.batch()).failed ==
              (count > 1 && n > 0 ? 1 : 0));
    const Op op = any_op();
    Stack<T> c(count, sides);
    auto solved = async::getrs(runtime(), op, a.batch(), pivots.span(), c.batch());
    must_sum_up(getri(runtime(), a.batch(), pivots.span()), info);
    solved.get();
    const std::array found{a.result(), b.result(), unpivoted.result(), c.result()};
    for (Index i = 0; i < count; ++i) {
        RC_ASSERT(info.result()[i] == (is_singular(i) ? n : 0));
        if (is_singular(i)) must(close(found[1][i], b.given[i]));
        if (is_singular(i)) continue;
        must(close(product(a.given[i], found[0][i]), identity<T>(n), tolerance_at<T>(n)));
        for (const int k : {1, 2, 3}) {
            must(close(product(a.given[i].under(k == 3 ? op : Op::none), found[k][i]), b.given[i],
                       tolerance_at<T>(n)));
        }
    }
}

TYPED_TEST(GridBatchesOf, LuSolvesAndInverts) {
    for_a_few([] {
        draw_setting();
        must_solve_by_lu<TypeParam>(any_item_order(), either() ? between(0, 5) : between(6, 35),
                                    between(0, 9));
    });
}

template <class T>
void must_solve_by_cholesky(Index n, Index count) {
    const Triangle triangle = any_triangle();
    const Index bad_minor = between(std::min<Index>(1, n), n);
    const auto whole = [&](Index item) {
        Dense<T> a = mirrored(Triangle::lower, true, Dense<T>::tame(n, item));
        if (item == 1 && n > 0) a(bad_minor - 1, bad_minor - 1) = -1;
        return a;
    };
    const auto half = [&](Index item) {
        return triangle_of(triangle, whole(item), Real<T>(not_a_number));
    };
    const auto sides = random_items<T>({n, between(0, 10)});
    Stack<T> a(count, half);
    Stack<T> b(count, sides);
    Stack<T> again(count, half);
    Stack<T> c(count, sides);
    List<Index> info(count);
    must_sum_up(posv(runtime(), triangle, a.batch(), b.batch(), info.span()), info);
    must_sum_up(potrf(runtime(), triangle, again.batch()), info);
    potrs(runtime(), triangle, again.batch(), c.batch());
    const std::array found{a.result(), b.result(), c.result()};
    for (Index i = 0; i < count; ++i) {
        RC_ASSERT(info.result()[i] == (i == 1 ? bad_minor : 0));
        const Dense<T> factor = triangle_among_nans(triangle, found[0][i]);
        if (i == 1) must(close(found[1][i], b.given[i]));
        if (i == 1) continue;
        Dense<T> expected = triangle_of(triangle, whole(i));
        oracle::Reference<T>::potrf(triangle == Triangle::lower ? 'L' : 'U', expected.block());
        must(close(factor, expected, tolerance_at<T>(n)));
        for (const int k : {1, 2})
            must(close(product(whole(i), found[k][i]), b.given[i], tolerance_at<T>(n)));
    }
}

TYPED_TEST(GridBatchesOf, CholeskyKeepsToItsTriangle) {
    for_a_few([] {
        draw_setting();
        must_solve_by_cholesky<TypeParam>(any_item_order(), between(0, 9));
    });
}

template <class T>
void must_divide_by_a_shared_triangle(Index n, Index other, Index count) {
    const Triangle triangle = any_triangle();
    const auto diagonal = Diagonal(between(0, 1));
    const bool left = either();
    const Op op = any_op();
    const auto alpha = Real<T>(between(0, 2));
    Stack<T> a(1, [&](Index) { return Dense<T>::tame(n, 1); });
    Stack<T> b(count, random_items<T>(left ? Shape{n, other} : Shape{other, n}));
    const ConstMatrix<T> first = a.matrix(0);
    const ConstMatrix<T> seen = op == Op::none        ? first
                                : op == Op::transpose ? first.transposed()
                                                      : first.adjoint();
    trsm(runtime(), left ? Side::left : Side::right, triangle, diagonal, alpha,
         batch(seen, either() ? 1 : count, 0), b.batch());
    for (Index i = 0; const Dense<T>& found : b.result()) {
        Dense<T> expected = b.given[i++];
        oracle::Reference<T>::trsm(left ? 'L' : 'R', triangle == Triangle::lower ? 'L' : 'U', 'N',
                                   diagonal == Diagonal::unit ? 'U' : 'N', alpha,
                                   a.given[0].under(op).block(), expected.block());
        must(close(found, expected, tolerance_at<T>(n)));
    }
}

TYPED_TEST(GridBatchesOf, TrsmMatchesBlas) {
    for_a_few([] {
        draw_setting();
        must_divide_by_a_shared_triangle<TypeParam>(any_item_order(), between(0, 40),
                                                    between(0, 9));
    });
}

template <class T>
void must_factor_qr(Shape shape, Index count) {
    const auto [rows, cols] = shape;
    const Index steps = std::min(rows, cols);
    const double tolerance = tolerance_at<T>(rows);
    Stack<T> a(count, [&](Index item) {
        const auto random = Dense<T>::random(shape, item);
        return item == 1 ? triangle_of(Triangle::upper, random) : random;
    });
    List<T> tau(count * steps);
    geqrf(runtime(), a.batch(), tau.span());
    const std::vector<Dense<T>> factors = a.result();
    const auto r_of = [&](Index item) { return triangle_of(Triangle::upper, factors[item]); };

    const bool left = either();
    const Op op = any_op();
    const Index other = between(0, 35);
    Stack<T> c(count, random_items<T>(left ? Shape{rows, other} : Shape{other, rows}));
    ormqr(runtime(), left ? Side::left : Side::right, op, a.batch(), tau.span(), c.batch());
    Stack<T> q(count, [&](Index item) {
        Dense<T> square(Shape{rows, rows});
        top_left(square, {rows, steps}).for_each([&](Index i, Index j) {
            if (count > 0) square(i, j) = factors[item](i, j);
        });
        return square;
    });
    orgqr(runtime(), q.batch(), tau.span());
    const std::array found{q.result(), c.result()};
    for (Index i = 0; i < count; ++i) {
        const Dense<T>& whole = found[0][i];
        must(close(product(whole.under(Op::adjoint), whole), identity<T>(rows), tolerance));
        must(close(product(whole, r_of(i)), a.given[i], tolerance));
        must(close(
            found[1][i],
            left ? product(whole.under(op), c.given[i]) : product(c.given[i], whole.under(op)),
            tolerance));
    }
}

TYPED_TEST(GridBatchesOf, QrGivesAnOrthogonalQ) {
    for_a_few([] {
        draw_setting();
        must_factor_qr<TypeParam>({any_item_order(), any_item_order()}, between(0, 5));
    });
}

template <class T>
void must_fit(Shape shape, Index count) {
    const Index steps = std::min(shape.rows, shape.cols);
    const Index longer = std::max(shape.rows, shape.cols);
    const Op op = any_op();
    Stack<T> a(count, [&](Index item) {
        Dense<T> random = Dense<T>::random(shape, item);
        for (Index i = 0; i < steps; ++i) random(i, i) += Real<T>(longer);
        if (item == 3 && steps > 1 && shape.rows >= shape.cols) return with_zero_column(random, 1);
        return item == 1 ? Dense<T>(shape) : random;
    });
    Stack<T> b(count, random_items<T>({longer, between(1, 10)}));
    List<Index> info(count);
    must_sum_up(gels(runtime(), a.batch(), b.batch(), op, info.span()), info);
    for (Index i = 0; const Dense<T>& found : b.result()) {
        Dense<T> seen = a.given[i].under(op);
        Dense<T> expected = b.given[i];
        const Index failure = oracle::Reference<T>::gels('N', seen.block(), expected.block());
        RC_ASSERT(info.result()[i++] == failure);
        const Shape solution{seen.cols(), found.cols()};
        if (failure == 0)
            must(
                close(top_left(found, solution), top_left(expected, solution), tolerance_at<T>(0)));
    }
}

TYPED_TEST(GridBatchesOf, GelsMatchesLapack) {
    for_a_few([] {
        draw_setting();
        must_fit<TypeParam>({any_item_order(), any_item_order()}, between(0, 5));
    });
}

/// Items of zeros, of rank one, with a NaN, at both ends of the range, and graded, among ordinary
/// ones.
template <class T>
struct HardItems {
    static constexpr Index with_nan = 2;

    [[nodiscard]] static Real<T> size(Index item) {
        const int exponent = std::numeric_limits<Real<T>>::max_exponent - 20;
        return std::ldexp(Real<T>(1), item == 4 ? exponent : item == 5 ? -exponent : 0);
    }
    [[nodiscard]] Dense<T> unscaled(Index item) const {
        Dense<T> a = item == 1 || item == 3 ? Dense<T>(shape, Real<T>(item == 1 ? 0 : 0.25))
                                            : Dense<T>::random(shape, item);
        a.for_each([&](Index i, Index j) {
            if (item != 6 && item != 7) return;
            const Index depth = item == 6 ? i + j : shape.rows + shape.cols - 2 - i - j;
            a(i, j) *= std::pow(std::numeric_limits<Real<T>>::min(),
                                Real<T>(depth) / Real<T>(shape.rows + shape.cols));
        });
        return hermitian ? mirrored(Triangle::lower, true, a) : a;
    }
    Dense<T> operator()(Index item) const {
        Dense<T> a = unscaled(item);
        a.for_each([&](Index i, Index j) { a(i, j) *= size(item); });
        if (item == with_nan && shape.entries() > 0) a(0, 0) = Real<T>(not_a_number);
        return a;
    }

    Shape shape;
    bool hermitian;
};

template <class T>
Dense<T> on_diagonal(Shape shape, const Real<T>* values, Real<T> size) {
    Dense<T> a(shape);
    for (Index i = 0; i < std::min(shape.rows, shape.cols); ++i) a(i, i) = values[i] / size;
    return a;
}

template <class T>
void must_find_eigenvalues(Index n, Index count, bool singly = false) {
    const HardItems<T> hard{{n, n}, true};
    const Triangle triangle = any_triangle();
    const Job job = between(0, 3) > 0 ? Job::vectors : Job::values;
    Stack<T> a(count, [&](Index item) { return triangle_of(triangle, hard(item), 7); });
    List<Real<T>> values(count * n, singly);
    if (singly) {
        for (Index i = 0; i < count; ++i)
            heev(runtime(), job, triangle, a.matrix(i), values.span().subspan(i * n));
    } else {
        RC_ASSERT(heev(runtime(), job, triangle, a.batch(), values.span()).failed == 0);
    }
    const std::vector<Dense<T>> vectors = a.result();
    const std::vector<Real<T>> all = values.result();
    for (Index i = 0; i < count && n > 0; ++i) {
        RC_ASSERT(std::isnan(all[i * n]) == (i == hard.with_nan));
        if (i == hard.with_nan) continue;
        const Dense<T> found = on_diagonal<T>({n, n}, &all[i * n], hard.size(i));
        Dense<T> lost = hard.unscaled(i);
        must(close(found,
                   on_diagonal<T>({n, n}, oracle::Reference<T>::heev(lost.block()).data(), 1),
                   5 * tolerance_at<T>(n)));
        if (job == Job::values) must(close(vectors[i], a.given[i]));
        if (job == Job::values) continue;
        const Dense<T>& z = vectors[i];
        must(close(product(z.under(Op::adjoint), z), identity<T>(n), tolerance_at<T>(n)));
        must(close(product(hard.unscaled(i), z), product(z, found), 5 * tolerance_at<T>(n)));
    }
}

TYPED_TEST(GridBatchesOf, HeevTakesHardItems) {
    for_a_few([] {
        draw_setting();
        must_find_eigenvalues<TypeParam>(any_item_order(), between(0, 9));
    });
}

template <class T>
void must_find_singular_values(Shape shape, Index count, bool singly = false) {
    const HardItems<T> hard{shape, false};
    const auto [rows, cols] = hard.shape;
    const Index steps = std::min(rows, cols);
    const double tolerance = 5 * tolerance_at<T>(rows + cols);
    Stack<T> a(count, hard);
    Stack<T> u(count, random_items<T>({rows, either() ? rows : steps}));
    Stack<T> vh(count, random_items<T>({either() ? cols : steps, cols}));
    List<Real<T>> values(count * steps, singly);
    List<Real<T>> alone(count * steps);
    if (singly) {
        for (Index i = 0; i < count; ++i)
            svd(runtime(), a.matrix(i), values.span().subspan(i * steps), u.matrix(i),
                vh.matrix(i));
    } else {
        svd(runtime(), a.batch(), values.span(), u.batch(), vh.batch());
    }
    svdvals(runtime(), a.batch(), alone.span());
    const std::array found{u.result(), vh.result()};
    const std::array all{values.result(), alone.result()};
    for (Index i = 0; i < count; ++i) {
        const Real<T>* const own = all[0].data() + i * steps;
        if (steps > 0) RC_ASSERT(std::isnan(*own) == (i == hard.with_nan));
        if (i == hard.with_nan) continue;
        RC_ASSERT(std::is_sorted(own, own + steps, std::greater()));
        const Dense<T>& left = found[0][i];
        const Dense<T>& right = found[1][i];
        const Dense<T> middle = on_diagonal<T>({left.cols(), right.rows()}, own, hard.size(i));
        must(close(product(left.under(Op::adjoint), left), identity<T>(left.cols()), tolerance));
        must(close(product(right, right.under(Op::adjoint)), identity<T>(right.rows()), tolerance));
        must(close(product(product(left, middle), right), hard.unscaled(i), tolerance));
        must(close(on_diagonal<T>(middle.shape(), all[1].data() + i * steps, hard.size(i)), middle,
                   tolerance));
    }
}

TYPED_TEST(GridBatchesOf, SvdTakesHardItems) {
    for_a_few([] {
        draw_setting();
        must_find_singular_values<TypeParam>({between(0, 36), between(0, 36)}, between(0, 9));
    });
}

/// Beyond a core's lines, or on a GPU beyond a block's threads and its shared memory.
template <class T>
void must_take_large_items(Index order, Index tall) {
    use_tiles({});
    const Index count = std::max(3, runtime().cpu_count());
    must_factor_lu<T>({order, between(order - 40, order + 40)}, count);
    must_solve_by_cholesky<T>(order, count);
    must_divide_by_a_shared_triangle<T>(order, between(1, 40), count);
    must_divide_by_a_shared_triangle<T>(order, between(64, 70), count);
    must_solve_by_lu<T>(order / 2, 65, count);
    must_factor_qr<T>({order / 2, between(1, order / 2)}, 2);
    must_fit<T>({tall, between(2, 3)}, count);
}

using LargeBatches = LocalOnly;
TEST_F(LargeBatches, AreCutIntoPanels) {
    for_all([] { must_take_large_items<double>(between(130, 150), 200); }, 50);
}

using GpuBatches = NeedsGpu;
TEST_F(GpuBatches, TakeLargeItems) {
    for_all([] { must_take_large_items<double>(between(250, 600), 7000); }, 20);
    for_all([] { must_take_large_items<std::complex<double>>(between(130, 300), 3500); }, 30);
}

template <class T>
class GpuHardItemsOf : public NeedsGpu {};
TYPED_TEST_SUITE(GpuHardItemsOf, Scalars);

// At these orders cuSOLVER gets them, and on some its squares would underflow.
TYPED_TEST(GpuHardItemsOf, HaveOrthonormalVectorsInABatchAndAlone) {
    use_tiles({});
    for_all([] { must_find_eigenvalues<TypeParam>(between(77, 200), 12); }, 14);
    for_all([] { must_find_eigenvalues<TypeParam>(between(20, 200), 8, true); }, 10);
    for_all(
        [] {
            must_find_singular_values<TypeParam>({between(100, 200), between(100, 200)}, 8, true);
        },
        20);
}

using GridManyItems = LocalOnly;
TEST_F(GridManyItems, FailuresAreCountedAcrossTasks) {
    constexpr Index count = 100'003;
    std::vector<double> a(4 * count);
    std::vector<double> b(2 * count, 6);
    for (Index i = 0; i < count; ++i) {
        a[4 * i + 1] = 2;
        a[4 * i + 2] = i % 10'000 == 7 ? 0 : 3;
    }
    std::vector<Index> info(count, -1);
    const BatchStatus status = async::gesv(runtime(), batch(view(a.data(), 2, 2, 2), count, 4),
                                           batch(view(b.data(), 2, 1, 2), count, 2), {}, info)
                                   .get();
    EXPECT_EQ(std::tie(status.failed, status.first, status.info), std::tuple(10, 7, 2));
    EXPECT_EQ(std::ranges::count(info, 0), count - 10);
    EXPECT_EQ(info[90'007], 2);
    EXPECT_EQ(std::ranges::count(b, 3), count - 10);
    EXPECT_EQ(std::ranges::count(b, 2), count - 10);
}

TEST_F(GridManyItems, ShareFactorsAndPivotsAlongABroadcastDimension) {
    std::vector<double> a{0, 2, 4, 0, 1, 0, 0, 8};
    std::vector<Index> pivots(4);
    std::vector<double> b(12, 8);
    getrf(runtime(), batch(view(a.data(), 2, 2, 2), 2, 4), pivots);
    EXPECT_THAT(pivots, testing::ElementsAre(2, 2, 1, 2));
    getrs(runtime(), Op::none, batch(view(a.data(), 2, 2, 2), {2, 1}, {4, 0}), pivots,
          batch(view(b.data(), 2, 1, 2), {2, 3}, {6, 2}));
    EXPECT_THAT(b, testing::ElementsAre(4, 2, 4, 2, 4, 2, 8, 1, 8, 1, 8, 1));
}

TEST_F(GridManyItems, MayBeTheRowBlocksOfOneMatrix) {
    constexpr Index count = 50'000;
    std::vector<double> a(4 * count, 4);
    std::fill_n(a.begin() + 2 * count, 2 * count, 8);
    const auto blocks = [&](Index stride) {
        return batch(view(a.data(), 2, 2, 2 * count), count, stride);
    };
    EXPECT_THAT([&] { potrf(runtime(), Triangle::lower, blocks(1)); },
                throws_saying("item 1 of A overlaps item 0 of A"));
    EXPECT_EQ(potrf(runtime(), Triangle::lower, blocks(2)).failed, 0);
    EXPECT_EQ(std::ranges::count(a, 2), 3 * count);
}

TEST_F(GridManyItems, WithoutRowsStillGetTheirInfo) {
    double unused = 0;
    std::vector<Index> info(3, 7);
    getrf(runtime(), batch(view(&unused, 0, 19, 1), 3, 0), {}, info);
    EXPECT_THAT(info, testing::Each(0));
}

TEST_F(GridManyItems, AFewLargeOnesKeepTheirInfoAndNameTheirErrors) {
    use_tiles({});
    constexpr Index n = 1000;
    Dense<float> a = identity<float>(n);
    a(4, 4) = 0;
    const auto one = batch(view(&a(0, 0), n, n, a.block().ld), 1, 0);
    std::vector<Index> pivots(n);
    std::vector<Index> info(1);
    std::ignore = async::getrf(runtime(), one, pivots, info);
    EXPECT_EQ(info.front(), 5);
    pivots.back() = 0;
    a(4, 4) = 1;
    EXPECT_THAT([&] { getri(runtime(), one, pivots); }, throws_saying("item 0"));
}

TEST_F(GridManyItems, AFailureStaysWithItsOwnOperands) {
    std::array<double, 5> x{1, 1, 4, 1, 1};
    const std::array<Index, 2> pivots{1, 2};
    const auto at = [&](Index i) { return view(&x[i], 1, 1, 1); };
    auto failing =
        async::getrs(runtime(), Op::none, batch(at(0), 2, 1), pivots, batch(at(4), 2, -1));
    potrf(runtime(), Triangle::lower, at(2));
    EXPECT_EQ(x[2], 2);
    EXPECT_THAT([&] { failing.get(); }, throws_saying("item 1"));
}

TEST_F(GridManyItems, BadListsAreNamed) {
    std::vector<double> a(12, 1);
    std::vector<double> b(6, 1);
    std::vector<Index> pivots{1, 2, 1, 2, 3, 2};
    const auto as = batch(view(a.data(), 2, 2, 2), 3, 4);
    const auto bs = batch(view(b.data(), 2, 1, 2), 3, 2);
    EXPECT_THAT([&] { getrf(runtime(), as, std::span(pivots).first(5)); },
                throws_saying("getrf: pivots needs 2 entries for each of 3 items, and has 5"));
    EXPECT_THAT([&] { getrf(runtime(), as, pivots, std::span(pivots).first(2)); },
                throws_saying("info needs an entry for each of 3 items"));
    EXPECT_THAT([&] { getrf(runtime(), as, pivots, pivots); }, throws_saying("overlaps"));
    EXPECT_THAT([&] { gesv(runtime(), batch(as.first, 3, 0), bs); },
                throws_saying("of A overlaps"));
    EXPECT_THAT([&] { potrf(runtime(), Triangle::lower, bs); }, throws_saying("must be square"));
    EXPECT_THAT(a, testing::Each(1));
    EXPECT_THAT([&] { getrs(runtime(), Op::none, as, pivots, bs); },
                throws_saying("item 2 has a pivot that is not one of its rows"));
}

}  // namespace
}  // namespace inlay::test
