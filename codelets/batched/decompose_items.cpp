#include "codelets/batched/decompose_items.hpp"

#include <optional>

#include "codelets/batched/by_columns.hpp"
#include "codelets/batched/small_heev.hpp"
#include "codelets/eigen/vendor_heev.hpp"
#include "codelets/vendor/lapack.hpp"

namespace inlay::codelets {
namespace {

/// Brings the largest entry of a dense block near 1. Returns the factor that undoes this, or a NaN.
template <class T>
Real<T> normalize_item(Block<T> a) {
    using R = Real<T>;
    const std::span parts(reinterpret_cast<R*>(a.data), a.rows * a.cols * (is_complex<T> ? 2 : 1));
    R largest = smallest_normal<R>;
    bool finite = true;
    for (const R part : parts) {
        finite &= std::isfinite(part);
        largest = std::max(largest, std::abs(part));
    }
    if (!finite) return std::numeric_limits<R>::quiet_NaN();
    const R size = std::ldexp(R(1), std::ilogb(largest));
    const R factor = 1 / size;
    for (R& part : parts) part *= factor;
    return size;
}

template <class T>
void fill_item(Block<T> a, Real<T> value) {
    a.for_each([&](Index row, Index col) { a(row, col) = value; });
}

template <class R>
void scale_values(Block<R> values, R factor) {
    for (Index i = 0; i < values.rows; ++i) values.data[i] *= factor;
}

}  // namespace

template <class T>
void HeevItems<T>::cpu(BatchWorker on, Items<T> a, Items<Real<T>> values) const {
    const Index order = a.rows();
    const bool small = order <= padded::largest_order;
    std::vector<T> work(small ? 0
                              : Index(VendorHeev<T>{vectors}.workspace(order, false).entries()));
    ByColumns<T> copy(a.shape());
    const Block<T> whole = copy.block();
    const auto solve_item = [&](Index item, auto& own) {
        const bool lower = triangle == Triangle::lower;
        const Block<T> given = lower ? a[item] : a[item].transposed();
        const Block<T> same = lower ? whole : whole.transposed();
        for (Index col = 0; col < order; ++col) {
            same(col, col) = std::real(given(col, col));
            for (Index row = col + 1; row < order; ++row)
                same(col, row) = conjugate(same(row, col) = given(row, col));
        }
        const Real<T> size = normalize_item(whole);
        Real<T>* const found = values[item].data;
        int info = 0;
        if (std::isnan(size)) {
            fill_item(whole, size);
        } else if (order > 0) {
            info = small ? int(!own.solve(whole, found, vectors))
                         : lapack::heevd(vectors, whole, found, std::span(work));
        }
        scale_values(values[item], size);
        if (vectors) copy.store(a, item);
        on.report(item, info);
    };
    with_widest_vectors([&]<int Bytes>() {
        padded::SmallHeev<T, Bytes> own(small ? order : 0);
        for (Index item = 0; item < a.count; ++item) solve_item(item, own);
    });
}

template <class T>
void SvdItems<T>::cpu(BatchWorker on, Items<const T> a, Items<T> u, Items<T> vh,
                      Items<Real<T>> values) const {
    if (a.rows() < a.cols())
        return cpu(on, a.transposed(), vh.transposed(), u.transposed(), values);
    const bool vectors = !u.empty() || !vh.empty();
    const Index on_left = !u.empty() && u.cols() > a.cols() ? a.rows() : a.cols();
    ByColumns<T> of_a(a.shape());
    ByColumns<T> of_u(vectors ? Shape{a.rows(), on_left} : Shape{});
    ByColumns<T> of_vh(vectors ? Shape{a.cols(), a.cols()} : Shape{});
    for (Index item = 0; item < a.count; ++item) {
        const Real<T> size = normalize_item(of_a.load(a, item));
        const Block<T> left = of_u.block();
        if (std::isnan(size)) {
            fill_item(left, size);
            fill_item(of_vh.block(), size);
        } else if (a.empty()) {
            left.for_each([&](Index row, Index col) { left(row, col) = row == col ? 1 : 0; });
        } else if (lapack::gesdd(of_a.block(), values[item].data, left, of_vh.block()) != 0) {
            on.report.refuse(item);
        }
        scale_values(values[item], size);
        of_u.store(u, item);
        of_vh.store(vh, item);
    }
}

INLAY_INSTANTIATE(HeevItems);
INLAY_INSTANTIATE(SvdItems);

}  // namespace inlay::codelets
