#pragma once
// Views of memory. They are cheap to copy, and are checked when a routine gets them.

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "inlay/scalars.hpp"
#include "inlay/types.hpp"

namespace inlay {

/// ScaLAPACK's distribution, on a grid that holds all of the runtime's ranks.
struct BlockCyclic {
    Index row_block = 256;
    Index col_block = 256;
    int grid_rows = 1;
    int grid_cols = 1;
    Layout rank_order = Layout::row_major;
    int first_row = 0;  ///< The process row that has the first block.
    int first_col = 0;

    friend bool operator==(const BlockCyclic&, const BlockCyclic&) = default;
};

namespace detail {

template <Entry T>
constexpr const char* type_name = std::same_as<T, Half>                  ? "half"
                                  : std::same_as<T, BFloat16>            ? "bfloat16"
                                  : std::same_as<T, float>               ? "float"
                                  : std::same_as<T, double>              ? "double"
                                  : std::same_as<T, std::complex<float>> ? "complex float"
                                                                         : "complex double";

struct View {
    void* data = nullptr;
    Index rows = 0;
    Index cols = 0;
    Index ld = 1;
    Layout layout = Layout::column_major;
    std::size_t entry_bytes = 0;
    std::optional<BlockCyclic> spread{};
    Index blocks_above = 0;  // of the distributed matrix that this is part of
    Index blocks_to_the_left = 0;
    bool conjugated = false;
    std::shared_ptr<void> owner{};

    [[nodiscard]] View sub(Range sub_rows, Range sub_cols) const;
    [[nodiscard]] View transposed() const;
};

}  // namespace detail

/// A matrix that routines only read.
template <Entry T>
class ConstMatrix {
public:
    explicit ConstMatrix(detail::View view) : view_(std::move(view)) {}

    [[nodiscard]] Index rows() const { return view_.rows; }
    [[nodiscard]] Index cols() const { return view_.cols; }
    [[nodiscard]] const T* data() const { return static_cast<const T*>(view_.data); }
    [[nodiscard]] Index ld() const { return view_.ld; }

    /// Of a distributed matrix, it must start at the corner of a block.
    [[nodiscard]] ConstMatrix sub(Range rows, Range cols) const {
        return ConstMatrix(view_.sub(rows, cols));
    }
    [[nodiscard]] ConstMatrix transposed() const { return ConstMatrix(view_.transposed()); }
    [[nodiscard]] ConstMatrix adjoint() const {
        detail::View flipped = view_.transposed();
        flipped.conjugated = Complex<T> && !view_.conjugated;
        return ConstMatrix(flipped);
    }

    /// For the library.
    [[nodiscard]] const detail::View& untyped() const { return view_; }

private:
    detail::View view_;
};

/// A matrix that routines may write.
template <Entry T>
class Matrix : public ConstMatrix<T> {
public:
    using ConstMatrix<T>::ConstMatrix;

    [[nodiscard]] T* data() const { return static_cast<T*>(this->untyped().data); }
    [[nodiscard]] Matrix sub(Range rows, Range cols) const {
        return Matrix(this->untyped().sub(rows, cols));
    }
    [[nodiscard]] Matrix transposed() const { return Matrix(this->untyped().transposed()); }
};

template <class T>
using MatrixOf = std::conditional_t<std::is_const_v<T>, ConstMatrix<std::remove_const_t<T>>,
                                    Matrix<std::remove_const_t<T>>>;

/// The caller's array, in host memory or a GPU's.
template <class T>
MatrixOf<T> view(T* data, Index rows, Index cols, Index ld, Layout layout = Layout::column_major) {
    return MatrixOf<T>(
        {const_cast<std::remove_const_t<T>*>(data), rows, cols, ld, layout, sizeof(T)});
}

/// A distributed matrix of `rows` x `cols` in all, of which `local` holds this rank's blocks.
template <class T>
MatrixOf<T> view(T* local, Index rows, Index cols, Index ld, const BlockCyclic& spread,
                 Layout layout = Layout::column_major) {
    return MatrixOf<T>(
        {const_cast<std::remove_const_t<T>*>(local), rows, cols, ld, layout, sizeof(T), spread});
}

/// Matrices with the shape, layout and leading dimension of `first`. Item (i, j, ...) of `dims`
/// starts i strides[0] + j strides[1] + ... entries after it, or else where `pointers` says.
template <class MatrixType>
struct Batch {
    MatrixType first;
    std::vector<Index> dims;
    std::vector<Index> strides;
    std::vector<const void*> pointers{};
};

/// A stride of 0 shares one matrix.
template <class MatrixType>
Batch<MatrixType> batch(MatrixType first, Index count, Index stride) {
    return {std::move(first), {count}, {stride}};
}

template <class MatrixType>
Batch<MatrixType> batch(MatrixType first, std::vector<Index> dims, std::vector<Index> strides) {
    return {std::move(first), std::move(dims), std::move(strides)};
}

/// `like` gives all but the address. The array of pointers is in host memory, and is copied.
template <class MatrixType>
Batch<MatrixType> batch(MatrixType like,
                        std::span<const decltype(std::declval<MatrixType>().data())> pointers) {
    return {std::move(like), {Index(pointers.size())}, {0}, {pointers.begin(), pointers.end()}};
}

/// Compressed sparse rows, counted from 0, in host memory or a GPU's. A row's entries may come
/// in any order, and duplicates add up.
template <Scalar T, class Int>
requires std::same_as<Int, std::int32_t> || std::same_as<Int, std::int64_t>
struct Csr {
    Index rows = 0;
    Index cols = 0;
    Index entries = 0;
    const Int* row_starts = nullptr;  ///< rows + 1 of them.
    const Int* col_indices = nullptr;
    const T* values = nullptr;
};

}  // namespace inlay
