#pragma once
// Small matrices on a core. BLAS takes longer to start than these take, and OpenBLAS's calls share
// one lock. So an item is copied into lines of whole vectors, on which no loop has a ragged end.

#include <cstring>
#include <vector>

#include "codelets/base/division.hpp"
#include "codelets/base/widest_vectors.hpp"
#include "runtime/base/block.hpp"

namespace inlay::codelets::padded {

/// Measured: from here on, BLAS's blocking gains.
constexpr Index largest_order = 128;

/// Measured: up to here, plain loops where an item lies are faster than its lines.
constexpr Index largest_unpadded = 8;

/// Entries in the widest vector.
template <class T>
constexpr Index unit = 64 / sizeof(T);

/// Without the library's search for infinities, which keeps a loop from being vectorised.
template <class T>
T times(T a, T b) {
    if constexpr (is_complex<T>) {
        return {a.real() * b.real() - a.imag() * b.imag(),
                a.real() * b.imag() + a.imag() * b.real()};
    } else {
        return a * b;
    }
}

template <class T>
Real<T> abs1(T value) {
    return std::abs(std::real(value)) + std::abs(std::imag(value));
}

/// Lines of equal length, which start as zeros. They are for vectors of so many bytes.
template <class T, int Bytes>
class Lines {
public:
    Lines(Index count, Index length)
        : pitch_(round_up(std::max<Index>(1, length), unit<T>)),
          entries_(count * pitch_ + unit<T>) {
        const auto past = Index(reinterpret_cast<std::uintptr_t>(entries_.data()) % 64 / sizeof(T));
        first_ = entries_.data() + unit<T> - past;
    }
    Lines(const Lines&) = delete;
    Lines& operator=(const Lines&) = delete;

    T* operator[](Index line) const { return first_ + line * pitch_; }
    [[nodiscard]] Index pitch() const { return pitch_; }

    /// Each column becomes a line. The padding is cleared, as an earlier item's may be slow
    /// subnormal numbers.
    void load_columns(Block<const T> from) const {
        const Index down = from.row_stride();
        for (Index col = 0; col < from.cols; ++col) {
            T* const line = (*this)[col];
            std::fill_n(line + pitch_ - unit<T>, unit<T>, T(0));
            const T* const source = &from(0, col);
            for (Index row = 0; row < from.rows; ++row) line[row] = source[row * down];
        }
    }
    void store_columns(Block<T> to) const {
        const Index down = to.row_stride();
        for (Index col = 0; col < to.cols; ++col) {
            const T* const line = (*this)[col];
            T* const target = &to(0, col);
            for (Index row = 0; row < to.rows; ++row) target[row * down] = line[row];
        }
    }

private:
    Index pitch_;
    std::vector<T> entries_;
    T* first_;
};

/// One vector of entries. A complex one has its parts side by side.
template <class T, int Bytes>
struct Vector {
    static constexpr Index size = Bytes / sizeof(T);
    using R = Real<T>;
    using Parts [[gnu::vector_size(Bytes)]] = R;
    Parts parts;

    static Vector at(const T* entries) {
        Vector loaded;
        std::memcpy(&loaded.parts, entries, sizeof(Parts));
        return loaded;
    }
    void store(T* entries) const { std::memcpy(static_cast<void*>(entries), &parts, sizeof parts); }

    void subtract(T factor, const Vector& x) {
        parts -= std::real(factor) * x.parts;
        if constexpr (is_complex<T>)
            subtract_turned(factor.imag(), x, std::make_index_sequence<2 * size>());
    }

private:
    /// Takes away i factor x.
    template <std::size_t... Part>
    void subtract_turned(R factor, const Vector& x, std::index_sequence<Part...> /*all*/) {
        parts -= factor * Parts{R(Part % 2 == 0 ? -1 : 1)...} *
                 __builtin_shufflevector(x.parts, x.parts, int(Part ^ 1)...);
    }
};

/// y -= factor x, on the vectors that hold the entries from `begin` to `end`.
template <int Bytes, class T>
void subtract_multiple(T* y, T factor, const T* x, Index begin, Index end) {
    using V = Vector<T, Bytes>;
    for (Index i = begin / V::size * V::size; i < end; i += V::size) {
        V sum = V::at(y + i);
        sum.subtract(factor, V::at(x + i));
        sum.store(y + i);
    }
}

/// The same for the sum of weight(k) lines[k], over the lines of this range.
template <class T, int Bytes, class Weight>
void subtract_lines(T* y, const Lines<T, Bytes>& lines, Range terms, const Weight& weight,
                    Index begin, Index end) {
    using V = Vector<T, Bytes>;
    Index first = begin / V::size * V::size;
    const auto in_runs_of = [&]<int Vectors>() {
        for (; first + (Vectors - 1) * V::size < end; first += Vectors * V::size) {
            V sums[Vectors];
            for (int v = 0; v < Vectors; ++v) sums[v] = V::at(y + first + v * V::size);
            for (Index k = terms.begin; k < terms.end; ++k) {
                const T factor = weight(k);
                for (int v = 0; v < Vectors; ++v)
                    sums[v].subtract(factor, V::at(lines[k] + first + v * V::size));
            }
            for (int v = 0; v < Vectors; ++v) sums[v].store(y + first + v * V::size);
        }
    };
    in_runs_of.template operator()<4>();
    in_runs_of.template operator()<2>();
    in_runs_of.template operator()<1>();
}

template <class T>
void divide(T* line, Index begin, Index end, T divisor) {
    if (!has_reciprocal(abs1(divisor))) {
        for (Index i = begin; i < end; ++i) line[i] = quotient(line[i], divisor);
        return;
    }
    T reciprocal;
    if constexpr (is_complex<T>) {
        const auto [re, im] = smith_quotient<Real<T>>({1, 0}, {divisor.real(), divisor.imag()});
        reciprocal = {re, im};
    } else {
        reciprocal = 1 / divisor;
    }
    for (Index i = begin; i < end; ++i) line[i] = times(line[i], reciprocal);
}

/// Calls `work(item)` for each, in code for the processor's own instruction set.
template <class Work>
void for_each_item(Index count, const Work& work) {
    with_widest_vectors([&]<int Bytes>() {
        for (Index item = 0; item < count; ++item) work(item);
    });
}

}  // namespace inlay::codelets::padded
