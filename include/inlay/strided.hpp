#pragma once
// Views of other libraries' matrices. They are known by their members, so neither is included.

#include <algorithm>
#include <string>

#include "inlay/matrix.hpp"

namespace inlay {

namespace detail {

/// The steps are in entries. Along a side of length 1, the step means nothing.
template <class T>
MatrixOf<T> view_by_steps(T* first, Index rows, Index cols, Index down, Index across) {
    if (rows == 0 || cols == 0) return view(first, rows, cols, std::max<Index>(1, rows));
    if ((rows == 1 || down == 1) && (cols == 1 || across >= rows))
        return view(first, rows, cols, cols == 1 ? rows : across);
    if ((cols == 1 || across == 1) && down >= cols)
        return view(first, rows, cols, down, Layout::row_major);
    throw Error(Fault::invalid_argument,
                "view: a " + std::to_string(rows) + " x " + std::to_string(cols) +
                    " matrix with strides of " + std::to_string(down) + " and " +
                    std::to_string(across) + " is stored neither by columns nor by rows");
}

/// An accessor that scales or conjugates gives values, and not references.
template <class Span>
concept StridedSpan = (Span::rank() == 1 || Span::rank() == 2) && Span::is_always_strided() &&
                      Entry<typename Span::value_type>&& std::same_as<
                          typename Span::reference, typename Span::element_type&>&& std::
                          same_as<typename Span::data_handle_type, typename Span::element_type*>;

/// Only those of Eigen's expressions that lie in memory have strides. The others give void.
template <class Dense>
concept InMemory = Entry<typename std::remove_cvref_t<Dense>::Scalar> && requires(Dense& dense) {
    { dense.rowStride() } -> std::integral;
    { dense.colStride() } -> std::integral;
};

/// Only Eigen's matrices and arrays own their entries, and only they can keep them as they grow.
template <class Dense>
concept Owner = requires(std::remove_cvref_t<Dense>& dense) {
    dense.conservativeResize(1, 1);
};

template <class Dense>
concept LastingInMemory = InMemory<Dense> &&(std::is_lvalue_reference_v<Dense> || !Owner<Dense>);

}  // namespace detail

/// A view of an mdspan's entries: a ConstMatrix if they are const, and otherwise a Matrix.
/// @param span Any library's mdspan with a strided layout, in host memory or a GPU's. It has two
///     dimensions, or one for a column.
/// @throws Error It is stored neither by columns nor by rows.
template <detail::StridedSpan Span>
MatrixOf<typename Span::element_type> view(const Span& span) {
    const auto rows = Index(span.extent(0));
    const auto cols = Index(Span::rank() == 1 ? 1 : span.extent(Span::rank() - 1));
    if (span.empty()) return detail::view_by_steps(span.data_handle(), rows, cols, 1, 1);
    const auto address = [&](Index row, [[maybe_unused]] Index col) {
        if constexpr (Span::rank() == 1) {
            return span.accessor().offset(span.data_handle(), span.mapping()(row));
        } else {
            return span.accessor().offset(span.data_handle(), span.mapping()(row, col));
        }
    };
    auto* const first = address(0, 0);
    return detail::view_by_steps(first, rows, cols, address(rows > 1 ? 1 : 0, 0) - first,
                                 address(0, cols > 1 ? 1 : 0) - first);
}

/// A view of an Eigen matrix's entries: a ConstMatrix if they are const, and otherwise a Matrix.
/// @param dense A matrix, an array or a map, or a block, a transpose or the diagonal of one. An
///     expression that must be computed does not compile, and nor does a temporary matrix.
/// @throws Error It is stored neither by columns nor by rows.
template <detail::LastingInMemory Dense>
auto view(Dense&& dense) {
    return detail::view_by_steps(dense.data(), dense.rows(), dense.cols(), dense.rowStride(),
                                 dense.colStride());
}

}  // namespace inlay
