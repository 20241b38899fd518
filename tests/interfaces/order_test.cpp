// Calls take effect in the order in which they are made, whoever waits for them and when.

#include <dlfcn.h>
#include <starpu.h>

#include <random>
#include <set>
#include <thread>

#include "interfaces/memory/address_index.hpp"
#include "tests/support/placed.hpp"

namespace {
std::atomic<bool> hesitant = false;
}

/// It stands before StarPU's, to widen the gap between a task's bookkeeping and its submission.
extern "C" int starpu_task_submit(starpu_task* task) {
    static const auto submit =
        reinterpret_cast<decltype(&starpu_task_submit)>(dlsym(RTLD_NEXT, "starpu_task_submit"));
    thread_local std::minstd_rand chance;
    if (hesitant && chance() % 8 == 0) std::this_thread::sleep_for(std::chrono::microseconds(50));
    return submit(task);
}

namespace inlay::test {
namespace {

class GridOrder : public testing::Test {
protected:
    void TearDown() override { hesitant = false; }
};

constexpr Index view_side = 6;    // of every view
constexpr Index array_side = 18;  // of the array that holds them

/// One call on views of the array. Entries stay whole numbers, so no tiling changes a result.
struct Step {
    enum class Kind { fill, copy, multiply, no_task, swap, norm, solve, listed, by_hand, count };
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

/// Half of the places are among a few, so that calls often share a view.
Step any_step() {
    const auto any_place = [] {
        const Index unit = either() ? 2 * view_side : 3;
        return Step::Place{unit * between(0, (array_side - view_side) / unit),
                           unit * between(0, (array_side - view_side) / unit), between(0, 3) == 0};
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

/// A chain of steps on an array of its own.
class Chain {
public:
    using Wait = std::function<void()>;

    Chain(const std::vector<Step>& steps, bool on_gpu)
        : steps_(steps),
          array_(whole_numbers(), {}, false, on_gpu),
          shuffle_(shuffle(), {}, false, on_gpu),
          on_gpu_(on_gpu),
          pivots_(steps.size(), std::vector<Index>(view_side)),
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
                return {waiting(async::fill(on, from, std::bind_front(shuffle_entry, number))),
                        waiting(async::getrf(on, from, pivots_[i])),
                        waiting(async::getrs(on, Op::none, from, pivots_[i], to))};
            case Step::Kind::listed:
                return {waiting(multiply_halves(from, mixer, to))};
            default:
                return {};
        }
    }

    /// What a caller may do once it has waited for every call on this view.
    void change_by_hand(const Step& step) {
        if (on_gpu_) return;
        const Matrix<double> to = at(step.to);
        for (Index col = 0; col < view_side; ++col) {
            for (Index row = 0; row < view_side; ++row) to.data()[row + col * to.ld()] += 1;
        }
    }

    testing::AssertionResult equals(Chain& other) {
        if (norms_ != other.norms_) return testing::AssertionFailure() << "a norm differs";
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
    bool on_gpu_;
    bool one_at_a_time_ = false;
    std::vector<std::vector<Index>> pivots_;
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
        draw_setting();
        const bool on_gpu = either() && runtime().gpu_count() > 0;
        const Index threads = either() ? 1 : between(2, 4);
        std::vector<Step> steps(24);
        std::generate(steps.begin(), steps.end(), any_step);

        hesitant = false;
        Chain expected(steps, on_gpu);
        for (std::size_t i = 0; i < steps.size(); ++i) {
            if (steps[i].kind == Step::Kind::by_hand && threads == 1)
                expected.change_by_hand(steps[i]);
            calls += expected.run(i);
        }

        hesitant = either();
        Chain found(steps, on_gpu);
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
