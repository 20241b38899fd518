#include "codelets/batched/factor_items.hpp"

#include "codelets/batched/padded.hpp"
#include "codelets/cholesky/factor_cholesky.hpp"

namespace inlay::codelets {
namespace padded {
namespace {

template <class T>
Index largest_from(const T* column, Index first, Index end) {
    Index found = first;
    Real<T> largest = abs1(column[first]);
    for (Index row = first + 1; row < end; ++row) {
        const Real<T> size = abs1(column[row]);
        found = size > largest ? row : found;
        largest = size > largest ? size : largest;
    }
    return found;
}

/// Crout's order, in which each column of L and each row of U is one sum of earlier ones.
template <class T, int Bytes>
Index factor_lu(Block<T> a, Index* pivots, Index rows_above, const Lines<T, Bytes>& l,
                const Lines<T, Bytes>& u) {
    const Index steps = std::min(a.rows, a.cols);
    if (steps == 0) return 0;
    Index info = 0;
    l.load_columns(a);
    for (Index j = 0; j < steps; ++j) {
        T* const column = l[j];
        subtract_lines(
            column, l, {0, j}, [&](Index k) { return u[k][j]; }, j, a.rows);
        const Index pivot = largest_from(column, j, a.rows);
        const Real<T> largest = abs1(column[pivot]);
        pivots[j] = rows_above + pivot + 1;
        T* const row = u[j];
        std::fill_n(row + j / unit<T> * unit<T>, unit<T>, T(0));
        std::fill_n(row + u.pitch() - unit<T>, unit<T>, T(0));
        for (Index col = 0; col <= j; ++col) std::swap(l[col][j], l[col][pivot]);
        for (Index col = j + 1; col < a.cols; ++col)
            row[col] = std::exchange(l[col][pivot], l[col][j]);
        subtract_lines(
            row, u, {0, j}, [&](Index k) { return l[k][j]; }, j + 1, a.cols);
        row[j] = column[j];
        if (largest != 0) divide(column, j + 1, a.rows, column[j]);
        if (largest == 0 && info == 0) info = j + 1;
    }
    for (Index j = 0; j < steps; ++j) {
        for (Index col = j; col < a.cols; ++col) l[col][j] = u[j][col];
    }
    l.store_columns(a);
    return info;
}

/// For an item that goes by columns.
template <class T>
Index factor_tiny_lu(Block<T> a, Index* pivots, Index rows_above) {
    Index info = 0;
    for (Index j = 0; j < std::min(a.rows, a.cols); ++j) {
        T* const column = a.data + j * a.ld;
        const Index pivot = largest_from(column, j, a.rows);
        pivots[j] = rows_above + pivot + 1;
        for (Index col = 0; col < a.cols; ++col)
            std::swap(a.data[col * a.ld + j], a.data[col * a.ld + pivot]);
        if (column[j] == T(0) && info == 0) info = j + 1;
        if (column[j] != T(0) && j + 1 < a.rows) divide(column, j + 1, a.rows, column[j]);
        for (Index col = j + 1; col < a.cols; ++col) {
            T* const later = a.data + col * a.ld;
            for (Index row = j + 1; row < a.rows; ++row) later[row] -= times(column[row], later[j]);
        }
    }
    return info;
}

template <class T, int Bytes>
Index factor_cholesky(Block<T> a, const Lines<T, Bytes>& l) {
    const Index order = a.rows;
    const Index down = a.row_stride();
    for (Index j = 0; j < order; ++j) {
        T* const column = l[j];
        T* const stored = &a(0, j);
        std::fill_n(column + j / unit<T> * unit<T>, unit<T>, T(0));
        std::fill_n(column + l.pitch() - unit<T>, unit<T>, T(0));
        for (Index row = j; row < order; ++row) column[row] = stored[row * down];
        subtract_lines(
            column, l, {0, j}, [&](Index k) { return conjugate(l[k][j]); }, j, order);
        const Real<T> pivot = std::real(column[j]);
        stored[j * down] = pivot;
        if (!is_positive(pivot)) return j + 1;
        const Real<T> root = std::sqrt(pivot);
        const Real<T> reciprocal = 1 / root;
        stored[j * down] = root;
        for (Index row = j + 1; row < order; ++row) stored[row * down] = column[row] *= reciprocal;
    }
    return 0;
}

}  // namespace
}  // namespace padded

template <class T>
void FactorItemsLu<T>::cpu(BatchWorker on, Items<T> a, Items<Index> pivots) const {
    if (std::max(a.rows(), a.cols()) <= padded::largest_unpadded && !a.like.row_major) {
        for (Index item = 0; item < a.count; ++item)
            on.report(item, padded::factor_tiny_lu(a[item], pivots[item].data, rows_above));
        return;
    }
    with_widest_vectors([&]<int Bytes>() {
        const padded::Lines<T, Bytes> l(a.cols(), a.rows());
        const padded::Lines<T, Bytes> u(pivots.rows(), a.cols());
        for (Index item = 0; item < a.count; ++item)
            on.report(item, padded::factor_lu(a[item], pivots[item].data, rows_above, l, u));
    });
}

template <class T>
void FactorItemsCholesky<T>::cpu(BatchWorker on, Items<T> a) const {
    const Index order = a.rows();
    if (order <= padded::largest_order) {
        return with_widest_vectors([&]<int Bytes>() {
            const padded::Lines<T, Bytes> l(order, order);
            for (Index item = 0; item < a.count; ++item)
                on.report(item, padded::factor_cholesky(a[item], l));
        });
    }
    for (Index item = 0; item < a.count; ++item) {
        FactorCholesky<T>{}.cpu(a[item]);
        Index good = 0;
        while (good < order && is_positive(a[item](good, good))) ++good;
        on.report(item, good < order ? good + 1 : 0);
    }
}

INLAY_INSTANTIATE(FactorItemsLu);
INLAY_INSTANTIATE(FactorItemsCholesky);

}  // namespace inlay::codelets
