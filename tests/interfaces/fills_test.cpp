#include <thread>

#include <numeric>

#include "codelets/entrywise/fill_random.hpp"
#include "tests/support/placed.hpp"

namespace inlay::test {
namespace {

TEST(Philox, GivesItsPublishedAnswers) {
    const auto zeros = codelets::RandomField{}.bits(0, 0);
    EXPECT_EQ(zeros.low, 0xe169c58d6627e8d5);
    EXPECT_EQ(zeros.high, 0x9b00dbd8bc57ac4c);
    const auto ones = codelets::RandomField{~std::uint64_t{0}, false, 0, 1}.bits(-1, -1);
    EXPECT_EQ(ones.low, 0x41c83b0e408f276d);
    EXPECT_EQ(ones.high, 0x6d5451fda20bc7c6);
}

template <class T>
void expect_values_by_position() {
    for_all([] {
        const bool normal = either();
        const auto seed = std::uint64_t(between(0, 1 << 30)) << 20;
        Dense<T> expected(Shape{between(1, 60), between(1, 60)});
        codelets::FillRandom<T>{
            {seed, normal, -1, 3}, Range{0, expected.rows()}, Range{0, expected.cols()}}
            .cpu(expected.block());
        Placed placed(Dense<T>(expected.shape()), draw_setting());
        fill_random(runtime(), placed.matrix(),
                    normal ? Random::normal(seed, -1, 3) : Random::uniform(seed, -1, 2));
        must(close(placed.result(), expected, normal ? 1e-13 : 0));
    });
}

TEST(GridFill, RandomValuesDependOnSeedAndPositionAlone) {
    expect_values_by_position<std::complex<double>>();
    expect_values_by_position<float>();
    expect_values_by_position<Half>();
}

TEST(GridFill, RandomValuesHaveTheirMoments) {
    use_tiles({});
    constexpr Index n = 70000;  // more rows than a CUDA grid has
    std::vector<double> x(2 * n);
    const auto moment = [&](int power) {
        return std::accumulate(
                   x.begin(), x.end(), 0.0,
                   [&](double sum, double value) { return sum + std::pow(value, power); }) /
               (2 * n);
    };
    fill_random(runtime(), view(x.data(), n, 2, n), Random::uniform(1));
    EXPECT_NEAR(moment(1), 0.5, 0.004);
    EXPECT_NEAR(moment(2), 1.0 / 3, 0.004);
    fill_random(runtime(), view(x.data(), n, 2, n), Random::normal(2));
    EXPECT_NEAR(moment(1), 0, 0.015);
    EXPECT_NEAR(moment(2), 1, 0.02);
    EXPECT_NEAR(moment(4), 3, 0.15);
}

TEST(GridFill, ACallbackGetsGlobalIndices) {
    for_all([] {
        Dense<double> expected(Shape{between(0, 50), between(0, 50)});
        Placed placed(expected, draw_setting());
        const auto entry = [](Index i, Index j) { return double(100 * i + j); };
        fill(runtime(), placed.matrix(), entry);
        expected.for_each([&](Index i, Index j) { expected(i, j) = entry(i, j); });
        must(close(placed.result(), expected));
    });
}

TEST(GridFill, AnErrorInACallbackReachesTheCaller) {
    auto a = Placed<double>::in_blocks(Dense<double>(Shape{9, 9}), 2);
    const auto entry = [](Index i, Index j) {
        return i == 8 && j == 8 ? throw std::runtime_error("no entry") : 1.0;
    };
    EXPECT_THAT([&] { fill(runtime(), a.matrix(), entry); }, throws_saying("no entry"));
}

TEST(GridSlice, MatchesTheDenseMatrix) {
    for_all([] {
        Dense<double> dense(Shape{between(0, 40), between(1, 40)});
        const Index most_in_a_row = either() ? 0 : 12;
        std::vector<int> starts{0};
        std::vector<int> cols;
        std::vector<double> values;
        for (Index row = 0; row < dense.rows(); ++row) {
            for (Index left = between(0, most_in_a_row); left > 0; --left) {
                cols.push_back(int(between(0, dense.cols() - 1)));
                dense(row, cols.back()) += values.emplace_back(between(1, 9));
            }
            starts.push_back(int(cols.size()));
        }
        const auto any_range = [](Index extent) {
            const Index begin = between(0, extent);
            return Range{begin, between(begin, extent)};
        };
        const Range rows = any_range(dense.rows());
        const Range part = any_range(dense.cols());
        Dense<double> expected({rows.size(), part.size()}, not_a_number);
        Placed dirty(expected, draw_setting());
        slice(runtime(),
              Csr<double, int>{dense.rows(), dense.cols(), std::ssize(cols), starts.data(),
                               cols.data(), values.data()},
              rows, part, dirty.matrix());
        expected.for_each(
            [&](Index i, Index j) { expected(i, j) = dense(rows.begin + i, part.begin + j); });
        must(close(dirty.result(), expected));
    });
}

TEST(GridSlice, MalformedInputIsRefusedUnwritten) {
    std::vector<float> output(4, 5);
    const auto slicing = [&](std::vector<Index> starts, std::vector<Index> cols,
                             Range rows = {0, 2}) {
        return [=, &output] {
            const std::vector<float> values(cols.size());
            slice(runtime(),
                  Csr<float, Index>{2, 2, std::ssize(cols), starts.data(), cols.data(),
                                    values.data()},
                  rows, Range{0, 2}, view(output.data(), 2, 2, 2));
        };
    };
    EXPECT_THAT(slicing({1, 1, 2}, {0, 1}), throws_saying("row 0 cannot start at entry 1"));
    EXPECT_THAT(slicing({0, 2, 1}, {0}), throws_saying("row 1 ends before it starts"));
    EXPECT_THAT(slicing({0, 1, 3}, {0, 1}), throws_saying("ends at entry 3, and there are 2"));
    EXPECT_THAT(slicing({0, 1, 2}, {0, 2}), throws_saying("row 1 has an entry in column 2"));
    EXPECT_THAT(slicing({0, 1, 2}, {0, 1}, {1, 3}), throws_saying("not inside a 2 x 2"));
    EXPECT_THAT(output, testing::Each(5));
}

TEST(Slice, ReadsWhatEarlierCallsWrite) {
    if (runtime().cpu_count() == 0) GTEST_SKIP() << "the function needs a core";
    const std::array starts{0, 1};
    const int column = 0;
    double value = 1;
    double dense = 0;
    const Future<> late = async::fill(runtime(), view(&value, 1, 1, 1), [](Index, Index) {
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
        return 2.0;
    });
    slice(runtime(), Csr<double, int>{1, 1, 1, starts.data(), &column, &value}, {0, 1}, {0, 1},
          view(&dense, 1, 1, 1));
    EXPECT_EQ(dense, 2);
}

}  // namespace
}  // namespace inlay::test
