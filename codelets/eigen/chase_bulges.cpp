#include "codelets/eigen/chase_bulges.hpp"

#include <array>
#include <thread>

#include "codelets/base/widest_vectors.hpp"
#include "codelets/entrywise/scale.hpp"
#include "runtime/base/crew.hpp"

namespace inlay::codelets {
namespace {

/// Without the library call that mends the products of infinities.
template <class T>
[[gnu::always_inline]] inline T plain_product(T a, T b) {
    if constexpr (is_complex<T>) {
        return {a.real() * b.real() - a.imag() * b.imag(),
                a.real() * b.imag() + a.imag() * b.real()};
    } else {
        return a * b;
    }
}

/// x^H y.
template <class T>
[[gnu::always_inline]] inline T short_dot(const T* x, const T* y, Index length) {
    constexpr Index lanes = 8;  // with one sum, the order of its terms would rule out vectors
    std::array<T, lanes> sums{};
    Index i = 0;
    for (; i + lanes <= length; i += lanes) {
#pragma GCC unroll 1
        for (Index lane = 0; lane < lanes; ++lane)
            sums[lane] += plain_product(conjugate(x[i + lane]), y[i + lane]);
    }
    T sum =
        ((sums[0] + sums[4]) + (sums[2] + sums[6])) + ((sums[1] + sums[5]) + (sums[3] + sums[7]));
    for (; i < length; ++i) sum += plain_product(conjugate(x[i]), y[i]);
    return sum;
}

template <class T>
[[gnu::always_inline]] inline void add_multiple(T factor, const T* __restrict x, T* __restrict y,
                                                Index length) {
    for (Index i = 0; i < length; ++i) y[i] += plain_product(factor, x[i]);
}

/// One sweep, as far as it has come.
template <class T>
class Sweep {
public:
    /// The bundles that get the step's reflectors may be null.
    [[gnu::always_inline]] void step(BandKind kind, Block<T> a, Index sweep, Index number,
                                     T* of_columns, T* of_rows) {
        const Index top = sweep + 1 + number * band_width;
        const Index rows = std::min<Index>(band_width, a.rows - top);
        if (number == 0) {
            reflect(&a(top, sweep), rows);
        } else {
            chase(a.sub(top, top - band_width, rows, band_width));
        }
        store(of_columns, sweep);
        if (kind == BandKind::hermitian) return transform_square(a.sub(top, top, rows, rows));
        chase_along_row(a.sub(top, top, rows, rows));
        store(of_rows, sweep);
        // The next block takes it from the right, as the conjugate.
        for (T& entry : v_) entry = conjugate(entry);
        tau_ = conjugate(tau_);
    }

private:
    using Column = std::array<T, band_width>;

    void store(T* bundle, Index sweep) const {
        if (bundle == nullptr) return;
        std::ranges::copy(v_, bundle + Bundle::v_of(sweep));
        bundle[Bundle::tau_of(sweep)] = tau_;
    }

    [[gnu::always_inline]] void reflect(T* x, Index rows) {
        double rest = 0;
        for (Index i = 1; i < rows; ++i) rest += std::norm(Wide<T>(x[i]));
        const BulgeReflector<Real<T>> found({std::real(x[0]), std::imag(x[0])}, rest);
        tau_ = scalar_of<T>(found.tau);
        v_ = {T(1)};
        add_multiple(scalar_of<T>(found.scale), x + 1, &v_[1], rows - 1);
        std::fill_n(x, rows, T(0));
        x[0] = found.beta;
    }

    /// The last reflector goes onto the block from the right, and a new one from the left.
    [[gnu::always_inline]] void chase(Block<T> block) {
        const Column last = v_;
        Column y{};
        for (Index j = 0; j < band_width; ++j)
            add_multiple(-plain_product(tau_, last[j]), &block(0, j), y.data(), block.rows);
        add_multiple(T(1), y.data(), block.data, block.rows);
        reflect(block.data, block.rows);
        const T along_y = short_dot(v_.data(), y.data(), block.rows);
        for (Index j = 1; j < band_width; ++j) {
            T* __restrict const column = &block(0, j);
            const T of_y = conjugate(last[j]);
            const T of_v =
                plain_product(-conjugate(tau_), short_dot(v_.data(), column, block.rows) +
                                                    plain_product(along_y, of_y));
            for (Index i = 0; i < block.rows; ++i)
                column[i] += plain_product(of_y, y[i]) + plain_product(of_v, v_[i]);
        }
    }

    /// The transpose of that: the last reflector goes on from the left, and a new one clears the
    /// first row.
    [[gnu::always_inline]] void chase_along_row(Block<T> d) {
        const Column last = v_;
        Column of_last{};
        Column first_row{};
        for (Index j = 0; j < d.cols; ++j) {
            of_last[j] = plain_product(-conjugate(tau_), short_dot(last.data(), &d(0, j), d.rows));
            first_row[j] = d(0, j) + of_last[j];
        }
        reflect(first_row.data(), d.cols);
        Column y{};
        for (Index j = 0; j < d.cols; ++j)
            add_multiple(conjugate(v_[j]), &d(0, j), y.data(), d.rows);
        add_multiple(short_dot(v_.data(), of_last.data(), d.cols), last.data(), y.data(), d.rows);
        for (Index j = 0; j < d.cols; ++j) {
            T* __restrict const column = &d(0, j);
            const T of_y = plain_product(-conjugate(tau_), v_[j]);
            for (Index i = 0; i < d.rows; ++i)
                column[i] += plain_product(of_last[j], last[i]) + plain_product(of_y, y[i]);
            column[0] = first_row[j];
        }
    }

    /// D = H^H D H = D - v w^H - w v^H, where w = tau D v - |tau|^2 (v^H D v) v / 2.
    [[gnu::always_inline]] void transform_square(Block<T> d) {
        Column p{};
        for (Index j = 0; j < d.rows; ++j) {
            const Index below = d.rows - j - 1;
            const T* const column = &d(j, j) + 1;
            p[j] += std::real(d(j, j)) * v_[j] + short_dot(column, &v_[j] + 1, below);
            add_multiple(v_[j], column, &p[j] + 1, below);
        }
        Column w{};
        add_multiple(tau_, p.data(), w.data(), d.rows);
        add_multiple(T(-std::norm(tau_) / 2 * std::real(short_dot(v_.data(), p.data(), d.rows))),
                     v_.data(), w.data(), d.rows);
        for (Index j = 0; j < d.rows; ++j) {
            T* __restrict const column = &d(0, j);
            const T of_v = conjugate(w[j]);
            const T of_w = conjugate(v_[j]);
            for (Index i = j; i < d.rows; ++i)
                column[i] -= plain_product(of_v, v_[i]) + plain_product(of_w, w[i]);
        }
    }

    Column v_{};
    T tau_ = 0;
};

/// Each core takes the next few sweeps, and moves them down together, so that all but the first
/// find the band in its cache. Whoever has the earlier sweeps is already at work, so none waits for
/// ever.
template <class T>
class SweepPipeline {
public:
    SweepPipeline(BandKind kind, Block<T> band, std::array<Block<T>, 2> bundles, Sweeps sweeps)
        : kind_(kind),
          a_(seen_as_square(kind, band)),
          bundles_(bundles),
          sweeps_(sweeps),
          in_a_turn_(std::clamp<Index>(sweeps.steps(0) / 2 / Crew::size(), 1, most_in_a_turn)),
          progress_(ceil_div(sweeps.count, in_a_turn_)) {}

    void run() {
        Crew::divide(a_.cols, [&](int /*part*/, Range /*columns*/) {
            for (Index turn = next_++; turn < std::ssize(progress_); turn = next_++)
                with_widest_vectors([&]<int>() __attribute__((always_inline)) { take(turn); });
        });
    }

private:
    static constexpr Index most_in_a_turn = 8;
    /// The steps that a turn's last sweep has made.
    struct alignas(64) Progress {
        std::atomic<Index> steps = 0;
    };

    [[gnu::always_inline]] void take(Index turn) {
        const Index first = turn * in_a_turn_;
        const Index count = std::min(in_a_turn_, sweeps_.count - first);
        std::array<Sweep<T>, most_in_a_turn> own;
        for (Index front = 0; front < sweeps_.steps(first) + count - 1; ++front) {
            while (turn > 0 &&
                   progress_[turn - 1].steps.load(std::memory_order_acquire) < front + 2)
                std::this_thread::yield();
            for (Index i = 0; i < std::min(count, front + 1); ++i) {
                const Index sweep = first + i;
                const Index step = front - i;
                if (step >= sweeps_.steps(sweep)) continue;
                const auto place_in = [&](Block<T> all) {
                    return all.cols == 0 ? nullptr : &all(0, sweeps_.bundle_of(sweep, step));
                };
                own[i].step(kind_, a_, sweep, step, place_in(bundles_[0]), place_in(bundles_[1]));
            }
            progress_[turn].steps.store(front + 2 - count, std::memory_order_release);
        }
        progress_[turn].steps = std::numeric_limits<Index>::max();
    }

    BandKind kind_;
    Block<T> a_;
    std::array<Block<T>, 2> bundles_;
    Sweeps sweeps_;
    Index in_a_turn_;
    std::vector<Progress> progress_;
    std::atomic<Index> next_ = 0;
};

/// Fills in a bundle's T from its diagonal, as LAPACK's larft does.
template <class T>
[[gnu::always_inline]] inline void complete_bundle(T* v) {
    const Block<T> t{v + Bundle::t, Bundle::size, Bundle::size, Bundle::size};
    for (Index j = 1; j < Bundle::size; ++j) {
        for (Index col = 0; col < j; ++col) {
            const T gram = short_dot(v + col * Bundle::ld, v + j * Bundle::ld, Bundle::rows);
            add_multiple(-plain_product(t(j, j), gram), &t(0, col), &t(0, j), col + 1);
        }
    }
}

}  // namespace

template <class T>
void ChaseBulges<T>::cpu(Block<T> band, Block<T> of_columns, Block<T> of_rows) const {
    const std::array both{of_columns, of_rows};
    for (const Block<T> bundles : both) {
        Crew::divide(bundles.cols, [&](int /*part*/, Range own) {
            Scale<T>{0}.cpu(bundles.sub(0, own.begin, bundles.rows, own.size()));
        });
    }
    SweepPipeline<T>(kind, band, both, {band.cols, sweeps}).run();
    for (const Block<T> bundles : both) {
        Crew::divide(bundles.cols, [&](int /*part*/, Range own) {
            with_widest_vectors([&]<int>() __attribute__((always_inline)) {
                for (Index bundle = own.begin; bundle < own.end; ++bundle)
                    complete_bundle(&bundles(0, bundle));
            });
        });
    }
}

INLAY_INSTANTIATE(ChaseBulges);

}  // namespace inlay::codelets
