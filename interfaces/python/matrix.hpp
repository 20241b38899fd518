#pragma once

#include <pybind11/pybind11.h>

#include "inlay/inlay.hpp"

namespace inlay::python {

/// An array whose strides BLAS cannot describe. The Python code then makes a copy.
struct NotDense : std::invalid_argument {
    using std::invalid_argument::invalid_argument;
};

/// A view of a NumPy array, or of a GPU's through DLPack. That GPU's default stream is made to wait
/// for the stream of the array's library.
struct AnyArray {
    explicit AnyArray(const pybind11::object& array);

    /// Its entries, which must be of this size and in C's order.
    template <class Entry>
    [[nodiscard]] std::span<Entry> as_list() const {
        return {static_cast<Entry*>(data), length_as_list(sizeof(Entry))};
    }

    enum class Numbers { real, complex, other };
    void* data = nullptr;
    std::size_t entry_bytes = 0;
    Numbers numbers = Numbers::other;
    std::vector<Index> dims;
    std::vector<Index> strides;  ///< In entries.
    pybind11::object owner;

private:
    void take_from_buffer(const pybind11::buffer& array);
    void take_from_dlpack(const pybind11::object& array);
    [[nodiscard]] std::size_t length_as_list(std::size_t bytes) const;
};

/// A matrix of any of LAPACK's types, or a stack of them.
class AnyMatrix {
public:
    explicit AnyMatrix(AnyArray array);
    /// Room for one like `like` on the runtime's first GPU, if that leaves enough for the work.
    static std::optional<AnyMatrix> on_gpu(const Runtime& runtime, const AnyMatrix& like);

    [[nodiscard]] std::pair<Index, Index> shape() const { return {view_.rows, view_.cols}; }
    /// From each matrix of a stack to the next, along each of its dimensions.
    [[nodiscard]] const std::vector<Index>& steps() const { return strides_; }
    /// Of a square, as one row. A positive offset is above the main one.
    [[nodiscard]] AnyMatrix diagonal(Index offset) const;
    [[nodiscard]] AnyMatrix transposed() const;
    /// The distributed matrix of which this is the rank's part, stored by columns `ld` apart.
    [[nodiscard]] AnyMatrix part_of(std::pair<Index, Index> whole, Index ld,
                                    const BlockCyclic& spread) const;

    /// Calls `visit` with the typed view.
    template <class Visit>
    [[nodiscard]] auto typed(Visit visit) const {
        const bool single = view_.entry_bytes == (complex_ ? 2 : 1) * sizeof(float);
        if (!complex_) return single ? visit(Matrix<float>(view_)) : visit(Matrix<double>(view_));
        return single ? visit(Matrix<std::complex<float>>(view_))
                      : visit(Matrix<std::complex<double>>(view_));
    }
    /// The view, which must have the type of `other`.
    template <class T>
    [[nodiscard]] Matrix<T> like(const Matrix<T>& /*other*/) const {
        if (complex_ != Complex<T> || view_.entry_bytes != sizeof(T))
            throw Error(Fault::invalid_argument, "the matrices have different types");
        return Matrix<T>(view_);
    }
    template <class T>
    [[nodiscard]] detail::BatchView stack_like(const Matrix<T>& other) const {
        return {like(other).untyped(), dims_, strides_};
    }

private:
    AnyMatrix() = default;
    /// The last two of `dims_` and `strides_` become the view's.
    void split_off_matrix();

    detail::View view_;
    bool complex_ = false;
    std::vector<Index> dims_;
    std::vector<Index> strides_;  ///< In entries.
    pybind11::object owner_;
};

}  // namespace inlay::python
