#pragma once
// Views of memory. They are cheap to copy, and are checked when a routine gets them.

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "inlay/scalars.hpp"
#include "inlay/types.hpp"

namespace inlay {

// ---- Views ----

/// ScaLAPACK's distribution, on a grid that holds all of the runtime's ranks.
struct BlockCyclic {
    Index row_block = 256;                  ///< The rows of a block. At least 1.
    Index col_block = 256;                  ///< The columns of a block. At least 1.
    int grid_rows = 1;                      ///< Times `grid_cols`, it must be the number of ranks.
    int grid_cols = 1;                      ///< The ranks in each process row.
    Layout rank_order = Layout::row_major;  ///< How the ranks are numbered in the grid.
    int first_row = 0;                      ///< The process row that has the first block.
    int first_col = 0;                      ///< The process column that has it.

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
    /// @private
    explicit ConstMatrix(detail::View view) : view_(std::move(view)) {}

    /// Of the whole matrix, if it is distributed.
    [[nodiscard]] Index rows() const { return view_.rows; }
    /// Of the whole matrix, if it is distributed.
    [[nodiscard]] Index cols() const { return view_.cols; }
    /// Its first entry. If it is distributed, this rank's whole local array.
    [[nodiscard]] const T* data() const { return static_cast<const T*>(view_.data); }
    /// The entries from one column's start to the next's, or for a row-major matrix from one row's.
    [[nodiscard]] Index ld() const { return view_.ld; }

    /// A view of these `rows` and `cols`.
    /// @throws Error They are not within the matrix, or it is distributed and they do not start at
    ///     the corner of a block.
    [[nodiscard]] ConstMatrix sub(Range rows, Range cols) const {
        return ConstMatrix(view_.sub(rows, cols));
    }
    /// A view of the same memory as A^T.
    [[nodiscard]] ConstMatrix transposed() const { return ConstMatrix(view_.transposed()); }
    /// A view of the same memory as A^H.
    [[nodiscard]] ConstMatrix adjoint() const {
        detail::View flipped = view_.transposed();
        flipped.conjugated = Complex<T> && !view_.conjugated;
        return ConstMatrix(flipped);
    }

    /// @private
    [[nodiscard]] const detail::View& untyped() const { return view_; }

private:
    detail::View view_;
};

/// A matrix that routines may write.
template <Entry T>
class Matrix : public ConstMatrix<T> {
public:
    /// @private
    using ConstMatrix<T>::ConstMatrix;

    /// As ConstMatrix::data().
    [[nodiscard]] T* data() const { return static_cast<T*>(this->untyped().data); }
    /// As ConstMatrix::sub(), for these `rows` and `cols`.
    [[nodiscard]] Matrix sub(Range rows, Range cols) const {
        return Matrix(this->untyped().sub(rows, cols));
    }
    /// A view of the same memory as A^T.
    [[nodiscard]] Matrix transposed() const { return Matrix(this->untyped().transposed()); }
};

/// A ConstMatrix if T is const, and otherwise a Matrix.
template <class T>
using MatrixOf = std::conditional_t<std::is_const_v<T>, ConstMatrix<std::remove_const_t<T>>,
                                    Matrix<std::remove_const_t<T>>>;

/// A view of the caller's array. It copies nothing, and is checked when a routine gets it.
/// @param data In host memory or a GPU's. It may be null if the matrix has no entries.
/// @param rows,cols From 0, and below 2^31.
/// @param ld The leading dimension: at least `rows`, or for a row-major array `cols`.
/// @param layout How the array is stored.
template <class T>
MatrixOf<T> view(T* data, Index rows, Index cols, Index ld, Layout layout = Layout::column_major) {
    return MatrixOf<T>(
        {const_cast<std::remove_const_t<T>*>(data), rows, cols, ld, layout, sizeof(T)});
}

/// A view of a distributed matrix.
/// @param local This rank's blocks, as one array, in host memory or a GPU's.
/// @param rows,cols Of the whole matrix.
/// @param ld,layout Of the local array.
/// @param spread How the blocks are dealt to the ranks.
template <class T>
MatrixOf<T> view(T* local, Index rows, Index cols, Index ld, const BlockCyclic& spread,
                 Layout layout = Layout::column_major) {
    return MatrixOf<T>(
        {const_cast<std::remove_const_t<T>*>(local), rows, cols, ld, layout, sizeof(T), spread});
}

// ---- Batches and sparse matrices ----

/// Matrices with the shape, layout and leading dimension of `first`. Item (i, j, ...) of `dims`
/// starts i strides[0] + j strides[1] + ... entries after it, or else where `pointers` says.
template <class MatrixType>
struct Batch {
    MatrixType first;            ///< The item at (0, 0, ...).
    std::vector<Index> dims;     ///< The number of items in each dimension.
    std::vector<Index> strides;  ///< One for each dimension.
    /// None, or one for each item, with the last index fastest.
    std::vector<const void*> pointers{};
};

/// A batch of `count` items, which start `stride` entries apart from `first` on. A stride of 0
/// shares one matrix.
template <class MatrixType>
Batch<MatrixType> batch(MatrixType first, Index count, Index stride) {
    return {std::move(first), {count}, {stride}};
}

/// A batch that starts at `first`, with an entry of `dims` and of `strides` for each dimension.
template <class MatrixType>
Batch<MatrixType> batch(MatrixType first, std::vector<Index> dims, std::vector<Index> strides) {
    return {std::move(first), std::move(dims), std::move(strides)};
}

/// A batch whose items are at any addresses.
/// @param like It gives all but the address.
/// @param pointers One for each item. The array is in host memory, and is copied.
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
    Index rows = 0;                    ///< Of the whole matrix.
    Index cols = 0;                    ///< Of the whole matrix.
    Index entries = 0;                 ///< How many are stored.
    const Int* row_starts = nullptr;   ///< rows + 1 places among the entries, which ascend.
    const Int* col_indices = nullptr;  ///< One for each entry.
    const T* values = nullptr;         ///< One for each entry.
};

}  // namespace inlay
