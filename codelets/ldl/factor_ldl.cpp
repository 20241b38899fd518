#include "codelets/ldl/factor_ldl.hpp"

#include <array>
#include <vector>

#include "codelets/base/widest_vectors.hpp"
#include "codelets/ldl/bunch_kaufman.hpp"
#include "codelets/ldl/by_crew.hpp"

namespace inlay::codelets {
namespace ldl {
namespace {

/// Without the care for infinities that keeps std::complex's product from being vectorized.
template <class T>
T plain_product(T a, T b) {
    if constexpr (is_complex<T>) {
        return {a.real() * b.real() - a.imag() * b.imag(),
                a.real() * b.imag() + a.imag() * b.real()};
    } else {
        return a * b;
    }
}

template <int Count, class T>
void subtract_columns(const T* l, Index ld, Index rows, const T* weights, T* __restrict column) {
    std::array<T, Count> held;
    std::copy_n(weights, Count, held.begin());
    for (Index i = 0; i < rows; ++i) {
        T sum = column[i];
#pragma GCC unroll 8
        for (int k = 0; k < Count; ++k) sum -= plain_product(l[i + k * ld], held[k]);
        column[i] = sum;
    }
}

/// OpenBLAS's GEMV takes a lock for its buffer, which all of a crew would want at the same moment.
template <class T>
void subtract_weighted(Block<const T> l, const T* weights, T* column) {
    with_widest_vectors([&]<int /*Bytes*/>() {
        constexpr int group = is_complex<T> ? 4 : 8;
        Index k = 0;
        for (; k + group <= l.cols; k += group)
            subtract_columns<group>(&l(0, k), l.ld, l.rows, weights + k, column);
        for (; k < l.cols; ++k) subtract_columns<1>(&l(0, k), l.ld, l.rows, weights + k, column);
    });
}

template <class T>
class CrewOfPanel {
public:
    explicit CrewOfPanel(const Panel<T>& panel) : panel_(panel) {}

    std::array<int, FactorLdl<T>::widest + 1> holders{};
    static void once(const auto& work) { work(); }
    static void each(Index rows, Index cols, const auto& work) { each_by_crew(rows, cols, work); }

    Tried<T> attempt(const Trial& trial, const Step<T>& last) {
        for (int k = 0; k < trial.done; ++k) weights_[k] = panel_.weight(trial, last, k);
        std::ranges::fill(of_parts_, Largest::none());
        Crew::divide(panel_.rows(),
                     [&](int part, Range rows) { of_parts_[part] = on_rows(trial, last, rows); });
        Largest largest = Largest::none();
        for (const Largest& found : of_parts_) largest.challenge(found);
        return {panel_.tried(trial.column, trial.slot), largest};
    }

private:
    /// With copies of its own, the compiler need not read them again after each store.
    [[nodiscard]] Largest on_rows(const Trial trial, const Step<T> last, Range rows) const {
        const Panel<T> panel = panel_;
        const auto begin = int(rows.begin);
        const auto end = int(rows.end);
        T* const column = &panel.tried(0, trial.slot);
        for (int i = begin; i < end; ++i) column[i] = panel.entry(i, trial.column);
        for (int i = begin; i < end; ++i) panel.take_in(last, i);
        subtract_weighted(panel.rows_of_l(rows, trial), weights_.data(), column + begin);
        Largest largest = Largest::none();
        for (int i = begin; i < end; ++i) panel.keep(trial, i, column[i], largest);
        return largest;
    }

    const Panel<T>& panel_;
    std::array<T, FactorLdl<T>::widest> weights_{};
    std::vector<Largest> of_parts_ = std::vector<Largest>(Crew::size());
};

}  // namespace
}  // namespace ldl

template <class T>
void FactorLdl<T>::cpu(Block<T> a, Block<T> work, Block<int> table) const {
    const ldl::Panel<T> panel(*this, a, work, table);
    ldl::CrewOfPanel<T> crew(panel);
    panel.factor(crew);
}

INLAY_INSTANTIATE(FactorLdl);

}  // namespace inlay::codelets
