// A call reserves its workspace before its first write, and takes no more.

#include <random>

#include "interfaces/routines/list.hpp"
#include "interfaces/routines/svd.hpp"
#include "tests/support/placed.hpp"

namespace inlay::test {
namespace {

/// One task at a time, so that the pool's peak is what a routine cannot do without.
class GridReservation : public testing::Test {
protected:
    static Runtime start() {
        stop_engine();
        EngineOptions options = engine_options();
        options.window = 1;
        options.largest_message = EngineOptions{}.largest_message;
        return Runtime(detail::Session::start(options, world()));
    }
    void SetUp() override {
        if (on.gpu_count() > 0) GTEST_SKIP() << "with a GPU, temporaries may lie on either side";
    }

    Index below(Index count) { return Index(chance() % count); }

    /// Well conditioned and definite, and stored in either layout.
    template <class T>
    Matrix<T> any_matrix(Shape shape, std::vector<T>& entries) {
        const Layout layout = Layout(below(2));
        const Shape stored = stored_shape(shape, layout);
        entries.assign(shape.rows * shape.cols, T(1e-6F));
        for (Index i = 0; i < std::min(shape.rows, shape.cols); ++i)
            entries[i * (stored.rows + 1)] = 1;
        if (world().size() == 1)
            return view(entries.data(), shape.rows, shape.cols, stored.rows, layout);
        const int rows = below(2) == 0 ? 1 : world().size() % 2 == 0 ? 2 : world().size();
        const BlockCyclic spread{64 << below(4), 64 << below(4), rows, world().size() / rows};
        const auto a = view(entries.data(), shape.rows, shape.cols, stored.rows, spread, layout);
        fill(on, a, [](Index i, Index j) { return T(i == j ? 1 : 1e-6F); });
        return a;
    }

    /// Each operand is square, wide or tall: 0, 1 or 2.
    static Shape shape_of(Index form, Index side, Index length) {
        return {form == 2 ? length : side, form == 1 ? length : side};
    }

    template <class T, class Routine>
    static void give_lists(Routine& routine, std::vector<Index>& pivots, std::vector<T>& tau) {
        std::iota(pivots.rbegin(), pivots.rend(), 1);
        if constexpr (requires { routine.check_pivots(); }) std::ranges::reverse(pivots);
        for_each_member<routines::Kind::pivots>(routine, [&](auto& list) { list = pivots; });
        for_each_member<routines::Kind::vector>(routine, [&]<class Entry>(std::span<Entry>& list) {
            list = {reinterpret_cast<Entry*>(tau.data()), tau.size()};  // eigenvalues are real
        });
    }

    /// Tries tiny matrices until the routine takes their forms.
    template <class T, class Routine>
    std::array<Index, 3> any_forms(Routine routine) {
        std::vector<Index> pivots(2);
        std::vector<T> tau(2);
        give_lists(routine, pivots, tau);
        for (;;) {
            const std::array forms{below(3), below(3), below(3)};
            std::array<std::array<T, 6>, 3> entries{};
            routines::Views<Routine> views;
            for (std::size_t i = 0; i < views.size(); ++i) {
                const auto [rows, cols] = shape_of(forms[i], 2, 3);
                views[i] = view(entries[i].data(), rows, cols, rows).untyped();
            }
            const auto call = [&] { routines::start(on, routine, views).get(); };
            if (!testing::Value(call, testing::Throws<Error>())) return forms;
        }
    }

    template <class T, class Routine>
    void check(Routine routine, Index side, Index length) {
        std::vector<Index> pivots(side);
        std::vector<T> tau(side, T(1));
        give_lists(routine, pivots, tau);
        for_each_member<routines::Kind::agreed>(routine, [&]<class Option>(Option& option) {
            if constexpr (std::is_same_v<Option, Side> || std::is_same_v<Option, Triangle>)
                option = Option(below(2));
            if constexpr (std::is_same_v<Option, Op> || std::is_same_v<Option, Pencil>)
                option = Option(below(3));
        });
        on.session()->tile_width =
            below(3) > 0 ? std::nullopt : std::optional(Index{100} << below(4));

        constexpr std::size_t count = Routine::operands.size();
        std::array<Shape, count> shapes;
        const std::array forms = any_forms<T>(routine);
        for (std::size_t i = 0; i < count; ++i) shapes[i] = shape_of(forms[i], side, length);

        std::array<std::vector<T>, count> entries;
        std::vector<Future<>> earlier;
        routines::Views<Routine> views;
        for (std::size_t i = 0; i < count; ++i) {
            const Matrix<T> a = any_matrix<T>(shapes[i], entries[i]);
            views[i] = a.untyped();
            views[i].conjugated =
                is_complex<T> && Routine::operands[i].mode == Mode::read && below(2) == 0;
            // A call that is under way leaves its own tiles for the next.
            if (below(3) == 0)
                earlier.push_back(async::laswp(on, below(2) == 0 ? a : a.transposed(), {}));
        }
        MemoryPool& pool = on.session()->engine.pool(no_gpu);
        pool.take_peak_used();
        routines::start(on, routine, views).get();
        EXPECT_LE(double(pool.take_peak_used()), on.session()->latest_reservation)
            << Routine::name << " of " << shapes.front().rows << " x " << shapes.front().cols
            << " and " << shapes.back().rows << " x " << shapes.back().cols;
    }

    Runtime on = start();
    // --gtest_shuffle with --gtest_repeat gives other cases.
    std::minstd_rand chance{GTEST_FLAG_GET(shuffle) ? GTEST_FLAG_GET(random_seed) : 1U};
};

TEST_F(GridReservation, NoRoutineTakesMoreThanItHasReserved) {
    const Index length = INLAY_SANITIZED != 0 ? 2000 : 120'000;
    const Index order = INLAY_SANITIZED != 0 ? 200 : 1100;
    for (const char* name : routines::names) {
        using Complex = std::complex<float>;
        routines::with_routine<Complex>(name,
                                        [&](auto routine) { check<Complex>(routine, 40, length); });
        routines::with_routine<double>(name, [&]<class Routine>(Routine routine) {
            constexpr bool has_stages = requires {
                routine.values;
            }
            || std::is_same_v<Routine, routines::Polar<double>>;
            const Index n = has_stages ? order / 3 : order;  // these take far longer
            check<double>(routine, n, n);
        });
    }
}

}  // namespace
}  // namespace inlay::test
