#pragma once

#include <gtest/gtest.h>

#include <cmath>
#include <limits>
#include <random>
#include <vector>

#include "runtime/base/block.hpp"

namespace inlay::test {

using Scalars = testing::Types<float, double, std::complex<float>, std::complex<double>>;

template <class T>
constexpr double epsilon = std::numeric_limits<Real<T>>::epsilon();
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// A plain matrix, with padding after each line so that a wrong stride shows.
template <class T>
class Dense {
public:
    explicit Dense(Shape shape = {}, T value = T(0), bool row_major = false)
        : layout_{nullptr, shape.rows, shape.cols, (row_major ? shape.cols : shape.rows) + 3,
                  row_major},
          storage_(layout_.ld * (row_major ? shape.rows : shape.cols) + 1, value) {}

    /// Written by rows.
    Dense(std::initializer_list<std::vector<T>> lines)
        : Dense(Shape{std::ssize(lines), std::ssize(*lines.begin())}) {
        for_each([&](Index row, Index col) { (*this)(row, col) = lines.begin()[row][col]; });
    }

    /// Uniform from -0.5 to 0.5.
    static Dense random(Shape shape, Index seed, bool row_major = false) {
        std::mt19937_64 bits(seed);
        // Unoptimised, std::uniform_real_distribution takes two logarithms for each number.
        const auto uniform = [&] { return Real<T>(bits()) * Real<T>(0x1p-64) - Real<T>(0.5); };
        Dense a(shape, T(0), row_major);
        a.for_each([&](Index row, Index col) {
            a(row, col) = uniform();
            if constexpr (is_complex<T>) a(row, col).imag(uniform());
        });
        return a;
    }

    /// Both its triangles are well conditioned, with a unit diagonal or their own.
    static Dense tame(Index order, Index seed, bool row_major = false) {
        Dense a = random({order, order}, seed, row_major);
        a.for_each([&](Index row, Index col) {
            a(row, col) = row == col ? a(row, col) + T(2) : a(row, col) / T(Real<T>(order));
        });
        return a;
    }

    [[nodiscard]] Index rows() const { return layout_.rows; }
    [[nodiscard]] Index cols() const { return layout_.cols; }
    [[nodiscard]] Shape shape() const { return {rows(), cols()}; }
    [[nodiscard]] std::vector<T>& storage() { return storage_; }
    [[nodiscard]] Block<T> block() { return at(storage_.data()); }
    [[nodiscard]] Block<const T> block() const { return at(storage_.data()); }
    /// The same arrangement, over a copy of the storage.
    template <class Entry>
    [[nodiscard]] Block<Entry> at(Entry* data) const {
        return {data, rows(), cols(), layout_.ld, layout_.row_major};
    }

    T& operator()(Index row, Index col) { return storage_[place(row, col)]; }
    T operator()(Index row, Index col) const { return storage_[place(row, col)]; }

    template <class Visit>
    void for_each(Visit visit) const {
        for (Index col = 0; col < layout_.cols; ++col) {
            for (Index row = 0; row < layout_.rows; ++row) visit(row, col);
        }
    }

    [[nodiscard]] Dense in_layout(bool row_major) const {
        Dense other(shape(), T(0), row_major);
        for_each([&](Index row, Index col) { other(row, col) = (*this)(row, col); });
        return other;
    }

    template <class Other>
    [[nodiscard]] Dense<Other> as() const {
        Dense<Other> other(shape());
        for_each(
            [&](Index row, Index col) { other(row, col) = Other(Wide<T>((*this)(row, col))); });
        return other;
    }
    [[nodiscard]] Dense<double> moduli() const {
        Dense<double> other(shape());
        for_each([&](Index row, Index col) { other(row, col) = std::abs((*this)(row, col)); });
        return other;
    }
    [[nodiscard]] Dense under(Op op) const {
        if (op == Op::none) return *this;
        Dense other(Shape{cols(), rows()});
        for_each([&](Index i, Index j) {
            other(j, i) = op == Op::adjoint ? conjugate((*this)(i, j)) : (*this)(i, j);
        });
        return other;
    }

private:
    /// Through block(), an entry would cost the unoptimised tests ten calls.
    [[nodiscard]] Index place(Index row, Index col) const {
        return layout_.row_major ? row * layout_.ld + col : row + col * layout_.ld;
    }

    Block<T> layout_;
    std::vector<T> storage_;
};

/// Entry by entry. A NaN on either side fails.
template <class T>
testing::AssertionResult close(const Dense<T>& found, const Dense<T>& expected,
                               double tolerance = 0) {
    if (found.shape() != expected.shape())
        return testing::AssertionFailure() << "the shapes differ";
    for (Index col = 0; col < found.cols(); ++col) {
        for (Index row = 0; row < found.rows(); ++row) {
            if (!(std::abs(Wide<T>(found(row, col)) - Wide<T>(expected(row, col))) <= tolerance)) {
                return testing::AssertionFailure()
                       << "entry (" << row << ", " << col << ") is " << Wide<T>(found(row, col))
                       << ", not " << Wide<T>(expected(row, col));
            }
        }
    }
    return testing::AssertionSuccess();
}

}  // namespace inlay::test
