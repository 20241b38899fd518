// Calls take effect in the order in which they are made, whoever waits for them and when.

#include <random>
#include <set>
#include <thread>

#include "interfaces/memory/address_index.hpp"
#include "tests/support/placed.hpp"
#include "tests/support/spies.hpp"

namespace inlay::test {
namespace {

using spies::hesitant;

class GridOrder : public testing::Test {
protected:
    void TearDown() override { hesitant = false; }
};

constexpr Index view_side = 6;    // of every view
constexpr Index array_side = 18;  // of the array that holds them

/// One call on views of the array. Entries stay whole numbers, so no tiling changes a result.
struct Step {
    enum class Kind {
        fill,
        copy,
        multiply,
        no_task,
        swap,
        norm,
        solve,
        listed,
        by_hand,
        invert,
        definite,
        reflect,
        substitute,
        mirrored,
        two_ranks,
        through_root,
        count
    };
    struct Place {
        Index row;
        Index col;
        bool transposed;
        [[nodiscard]] bool meets(const Place& other) const {
            return std::abs(row - other.row) < view_side && std::abs(col - other.col) < view_side;
        }
    };
    Kind kind;
    Place from;
    Place to;
    Index number;
    bool blocking;
};

/// Where a chain's arrays are.
struct Placement {
    std::optional<BlockCyclic> spread;
    std::optional<BlockCyclic> of_shuffle;
    bool on_gpu;
};

/// With blocks as large as a view, most ranks hold nothing of it.
Placement any_placement(bool distributed) {
    const bool on_gpu = either() && runtime().gpu_count() > 0;
    if (!distributed) return {{}, {}, on_gpu};
    BlockCyclic spread = any_spread();
    spread.row_block = *rc::gen::element<Index>(1, 3, view_side, view_side);
    spread.col_block = either() ? spread.row_block : *rc::gen::element<Index>(2, 3, view_side);
    return {spread, any_spread(), on_gpu};
}

/// Half of the places are among a few, so that calls often share a view.
Step any_step(const BlockCyclic& spread) {
    const auto any_place = [&] {
        const Index unit = either() ? 2 * view_side : 3;
        const auto corner = [&](Index block) {
            const Index step = std::lcm(unit, block);
            return step * between(0, (array_side - view_side) / step);
        };
        return Step::Place{corner(spread.row_block), corner(spread.col_block), between(0, 2) == 0};
    };
    Step step{Step::Kind(between(0, int(Step::Kind::count) - 1)), any_place(), any_place(),
              between(1, 1000), between(0, 3) == 0};
    while (step.from.meets(step.to))
        step = {step.kind, any_place(), any_place(), step.number, step.blocking};
    return step;
}

/// A signed permutation, which multiplies and factors exactly.
double shuffle_entry(Index seed, Index i, Index j) {
    return (i + seed) % view_side != j ? 0 : (i * seed) % 3 == 0 ? -1 : 1;
}

/// Of L L^T, where L is the lower triangle of ones.
double definite_entry(Index i, Index j) {
    return double(std::min(i, j) + 1);
}

/// A chain of steps on an array of its own.
class Chain {
public:
    using Wait = std::function<void()>;

    Chain(const std::vector<Step>& steps, const Placement& where)
        : steps_(steps),
          array_(whole_numbers(), where.spread, false, where.on_gpu),
          shuffle_(shuffle(), where.of_shuffle, false, where.on_gpu),
          where_(where),
          pivots_(steps.size(), std::vector<Index>(view_side)),
          lists_(steps.size(), std::vector<double>(view_side * view_side)),
          norms_(steps.size()) {}

    /// Makes the step's calls one at a time, and returns their number.
    Index run(std::size_t i) {
        one_at_a_time_ = true;
        return std::ssize(start(i));
    }

    /// Makes the step's calls, and returns how to wait for each.
    std::vector<Wait> start(std::size_t i) {
        const auto [kind, from_place, to_place, number, blocking] = steps_[i];
        const Runtime& on = runtime();
        const Matrix<double> from = at(from_place);
        const Matrix<double> to = at(to_place);
        const Matrix<double> mixer = shuffle_.matrix();
        const auto triangle = Triangle(number % 2);
        const auto side = Side(number / 2 % 2);
        const auto shuffling = [&](const Matrix<double>& a, Index seed) {
            return waiting(async::fill(on, a, std::bind_front(shuffle_entry, seed)));
        };
        switch (kind) {
            case Step::Kind::fill:
                return {waiting(async::fill(on, to, [number = number](Index row, Index col) {
                    return double((number + 3 * row + col) % 7);
                }))};
            case Step::Kind::copy:
                return {waiting(async::copy(on, from, to))};
            case Step::Kind::multiply:
                return {waiting(async::gemm(on, -1, from, mixer, double(number % 2), to))};
            case Step::Kind::no_task:
                return {waiting(async::gemm(on, 0, from, from, 1, to))};
            case Step::Kind::swap:
                for (Index t = 0; t < view_side; ++t)
                    pivots_[i][t] = 1 + (number + t * t) % view_side;
                return {waiting(async::laswp(on, to, pivots_[i]))};
            case Step::Kind::norm:
                return {waiting(async::norm(on, Norm::one, to), &norms_[i])};
            case Step::Kind::solve:
                return {shuffling(from, number), waiting(async::getrf(on, from, pivots_[i])),
                        waiting(async::getrs(on, Op::none, from, pivots_[i], to))};
            case Step::Kind::listed:
                if (where_.spread) return {};
                return {waiting(multiply_halves(from, mixer, to))};
            case Step::Kind::invert:
                return {waiting(async::fill(on, to, [](Index, Index) { return 1.0; })),
                        waiting(async::trtri(on, triangle, Diagonal::non_unit, to))};
            case Step::Kind::definite:
                return {waiting(async::fill(on, from, definite_entry)),
                        waiting(async::potrf(on, triangle, from)),
                        waiting(async::potrs(on, triangle, from, to)),
                        waiting(async::potri(on, triangle, from))};
            case Step::Kind::reflect: {
                const auto tau = std::span(lists_[i]).first(view_side);
                return {shuffling(from, number), waiting(async::geqrf(on, from, tau)),
                        waiting(async::ormqr(on, side, Op::none, from, tau, to)),
                        waiting(async::orgqr(on, from, tau))};
            }
            case Step::Kind::substitute:
                return {shuffling(from, number),
                        waiting(async::trsm(on, side, triangle, Diagonal::unit, 1, from, to))};
            case Step::Kind::mirrored:
                return {waiting(async::symm(on, side, triangle, 1, from, mixer, 0, to))};
            case Step::Kind::two_ranks:
                return {waiting(async::syr2k(on, triangle, 1, from, mixer, 0, to))};
            case Step::Kind::through_root: {
                if (!where_.spread) return {};
                const int root = int(number % world().size());
                const auto whole = view(lists_[i].data(), view_side, view_side, view_side);
                return {waiting(async::gather(on, from, root, whole)),
                        waiting(async::scatter(on, whole.transposed(), root, to))};
            }
            default:
                return {};
        }
    }

    /// What a caller may do once it has waited for every call on this view.
    void change_by_hand(const Step& step) {
        if (where_.on_gpu) return;
        detail::Argument own{"", at({step.to.row, step.to.col, false}).untyped()};
        own.resolve(engine());
        const Block<double> to{static_cast<double*>(own.home.data), own.local.rows, own.local.cols,
                               own.home.ld};
        to.for_each([&](Index row, Index col) { to(row, col) += 1; });
    }

    testing::AssertionResult equals(Chain& other) {
        if (norms_ != other.norms_) return testing::AssertionFailure() << "a norm differs";
        if (lists_ != other.lists_) return testing::AssertionFailure() << "a list differs";
        if (pivots_ != other.pivots_) return testing::AssertionFailure() << "a pivot differs";
        return close(array_.result(), other.array_.result());
    }

private:
    static Dense<double> whole_numbers() {
        Dense<double> all({array_side, array_side});
        all.for_each([&](Index i, Index j) { all(i, j) = double((i * i + 5 * j) % 11); });
        return all;
    }
    static Dense<double> shuffle() {
        Dense<double> all({view_side, view_side});
        all.for_each([&](Index i, Index j) { all(i, j) = shuffle_entry(1, i, j); });
        return all;
    }

    template <class Result>
    Wait waiting(Future<Result> future, double* result = nullptr) const {
        Wait wait = [=, pending = std::make_shared<Future<Result>>(std::move(future))] {
            if constexpr (std::is_same_v<Result, double>) {
                *result = pending->get();
            } else {
                pending->get();
            }
        };
        if (one_at_a_time_) wait();
        return wait;
    }

    Matrix<double> at(const Step::Place& place) {
        const auto part = array_.matrix().sub({place.row, place.row + view_side},
                                              {place.col, place.col + view_side});
        return place.transposed ? part.transposed() : part;
    }

    /// As a list, whose tasks reach the memory by its address.
    static Future<> multiply_halves(const Matrix<double>& a, const Matrix<double>& b,
                                    const Matrix<double>& c) {
        const auto halves = [](const Matrix<double>& whole) {
            const Matrix<double> top = whole.sub({0, view_side / 2}, {0, view_side});
            const std::array starts{top.data(),
                                    whole.sub({view_side / 2, view_side}, {0, view_side}).data()};
            return batch(top, starts);
        };
        return async::gemm(runtime(), 1, halves(a), batch(b, 1, 0), 1, halves(c));
    }

    const std::vector<Step>& steps_;
    Placed<double> array_;
    Placed<double> shuffle_;
    Placement where_;
    bool one_at_a_time_ = false;
    std::vector<std::vector<Index>> pivots_;
    std::vector<std::vector<double>> lists_;
    std::vector<double> norms_;
};

/// Makes a chain's steps in turn with other threads, and waits for its own in a random order.
void take_part(Chain& chain, const std::vector<Step>& steps, std::mutex& turn, std::size_t& next,
               bool alone, Index seed) {
    std::minstd_rand chance(seed);
    std::vector<std::pair<Step, Chain::Wait>> pending;
    const auto wait_where = [&](const auto& chosen) {
        std::shuffle(pending.begin(), pending.end(), chance);
        std::erase_if(
            pending, [&](const auto& call) { return chosen(call.first) && (call.second(), true); });
    };
    for (std::unique_lock lock(turn); next < steps.size(); lock.lock()) {
        const Step& step = steps[next];
        const std::vector<Chain::Wait> waits = chain.start(next++);
        lock.unlock();
        if (step.kind == Step::Kind::by_hand && alone) {
            wait_where([&](const Step& call) {
                return call.to.meets(step.to) || call.from.meets(step.to);
            });
            chain.change_by_hand(step);
        }
        for (const Chain::Wait& wait : waits)
            step.blocking ? wait() : void(pending.emplace_back(step, wait));
        wait_where([&](const Step& /*any*/) { return chance() % 6 == 0; });
    }
    wait_where([](const Step& /*all*/) { return true; });
}

TEST_F(GridOrder, AnyChainEqualsItsCallsMadeOneAtATime) {
    Index calls = 0;
    for_all([&] {
        const Placement where = any_placement(draw_setting());
        const Index threads = where.spread || either() ? 1 : between(2, 4);
        std::vector<Step> steps(world().size() > 1 ? 12 : 24);
        std::ranges::generate(steps, [&] {
            return any_step(where.spread.value_or(BlockCyclic{1, 1}));
        });

        hesitant = false;
        Chain expected(steps, where);
        for (std::size_t i = 0; i < steps.size(); ++i) {
            if (steps[i].kind == Step::Kind::by_hand && threads == 1)
                expected.change_by_hand(steps[i]);
            calls += expected.run(i);
        }

        hesitant = either();
        Chain found(steps, where);
        std::mutex turn;
        std::size_t next = 0;
        std::vector<std::jthread> callers;
        callers.reserve(threads);
        for (Index i = 0; i < threads; ++i) {
            callers.emplace_back([&, seed = between(1, 1 << 30)] {
                take_part(found, steps, turn, next, threads == 1, seed);
            });
        }
        callers.clear();
        must(found.equals(expected));
    });
    RecordProperty("calls", int(calls));
}

TEST_F(GridOrder, ACallWithNoTaskDoesNotHideTheWriterBeforeIt) {
    constexpr Index n = 300;
    use_tiles({});
    const std::vector<double> ones(n * n, 1);
    const auto a = view(ones.data(), n, n, n);
    for (const double staged_from : {1.0, HUGE_VAL}) {
        runtime().session()->least_staged_bytes = staged_from;
        std::vector<double> product(n * n);
        std::vector<double> copied((n - 1) * n);
        const auto c = view(product.data(), n, n, n);
        const auto pending = async::gemm(runtime(), 1, a, a, 0, c);
        gemm(runtime(), 0, a, a, 1, c);
        copy(runtime(), c.sub({1, n}, {0, n}), view(copied.data(), n - 1, n, n - 1));
        EXPECT_EQ(std::count(copied.begin(), copied.end(), n), std::ssize(copied));
    }
}

TEST_F(GridOrder, ThreadsThatAddToOneStagedMatrixLoseNothing) {
    use_tiles(2);
    runtime().session()->least_staged_bytes = 1;
    hesitant = true;
    const std::vector<double> ones(4, 1);
    std::vector<double> sum(16);
    const int rounds = world().size() > 1 ? 10 : 150;
    const auto add = [&] {
        for (int round = 0; round < rounds; ++round) {
            gemm(runtime(), 1, view(ones.data(), 4, 1, 4), view(ones.data(), 1, 4, 1), 1,
                 view(sum.data(), 4, 4, 4));
        }
    };
    std::jthread other(add);
    add();
    other.join();
    EXPECT_THAT(sum, testing::Each(2 * rounds));
}

TEST_F(GridOrder, RanksThatHoldNothingAgreeWithThoseThatReuseTiles) {
    use_tiles({});
    const int rows = world().size() % 2 == 0 ? 2 : 1;
    const int cols = world().size() / rows;
    const auto a = distributed<double>(runtime(), 200, 200,
                                       {256, 256, rows, cols, Layout::row_major, 0, cols - 1});
    const auto filled = async::fill(runtime(), a, [](Index i, Index j) { return i == j ? 4 : 0; });
    EXPECT_FALSE(trtri(runtime(), Triangle::upper, Diagonal::non_unit, a).singular());
    EXPECT_EQ(norm(runtime(), Norm::max, a.transposed()), 0.25);
}

TEST(AddressIndex, FindsJustWhatOverlaps) {
    for_all([] {
        const auto any_range = [] {
            const Index pitch = either() ? 40 : between(1, 60);
            return detail::AddressRange{between(0, 1500), between(0, pitch), pitch, between(0, 9)};
        };
        std::vector<detail::AddressRange> all(60);
        std::generate(all.begin(), all.end(), any_range);
        detail::AddressIndex<std::size_t> index;
        for (std::size_t i = 0; i < all.size(); ++i) index.insert(all[i], i);
        index.erase(all[0], 0);
        for (int search = 0; search < 20; ++search) {
            const detail::AddressRange wanted = any_range();
            std::multiset<std::size_t> expected;
            for (std::size_t i = 1; i < all.size(); ++i) {
                if (all[i].overlaps(wanted)) expected.insert(i);
            }
            const auto found = index.overlapping(wanted);
            RC_ASSERT(std::multiset(found.begin(), found.end()) == expected);
        }
    });
}

}  // namespace
}  // namespace inlay::test
