#include "codelets/blas/trmm.hpp"
#include "codelets/entrywise/copy.hpp"
#include "codelets/vendor/cublas.hpp"

namespace inlay::codelets {
namespace {

/// C = A B. cuBLAS sees a row-major C as its transpose, with A on the right.
template <class T>
void multiply_by_triangle(gpu::Stream& stream, const Trmm<T>& kind, Block<const T> a,
                          Block<const T> b, Block<T> c) {
    const Block<T> stored = c.row_major ? c.transposed() : c;
    const auto one = cublas::scalar(T(1));
    gpu::check(
        form_for<T>(cublasStrmm, cublasDtrmm, cublasCtrmm, cublasZtrmm)(
            stream.cublas(), c.row_major ? CUBLAS_SIDE_RIGHT : CUBLAS_SIDE_LEFT,
            cublas::stored_fill(kind.triangle, a),
            a.row_major != c.row_major ? CUBLAS_OP_T : CUBLAS_OP_N, cublas::diagonal(kind.diagonal),
            narrow(stored.rows), narrow(stored.cols), &one, cublas::entries(a), narrow(a.ld),
            cublas::entries(b), narrow(b.ld), cublas::entries(c), narrow(c.ld)),
        "cuBLAS TRMM");
}

}  // namespace

// cuBLAS works from a copy, as it has less to do at once where B is its own input. A B that is too
// large for that is halved, so that most of the flops are in GEMM.
template <class T>
void Trmm<T>::cuda(gpu::Stream& stream, Block<const T> a, Block<T> b) const {
    constexpr Index leaf = 1024;
    const Index most = Index(gpu::usual_scratch / sizeof(T)) / round_up(a.rows, 16) / 16 * 16;
    if (a.rows <= leaf || b.cols <= most) {
        for (Index first = 0; first < b.cols; first += most) {
            const Block<T> part = b.sub(0, first, b.rows, std::min(most, b.cols - first));
            const Block<T> copy = stream.scratch_block<T>(part.rows, part.cols, part.row_major);
            Copy<T>::all_of({part.rows, part.cols}).cuda(stream, part, copy);
            multiply_by_triangle<T>(stream, *this, a, copy, part);
        }
        return;
    }
    const Index half = round_up(a.rows / 2, leaf);
    Range summed{half, a.rows};
    Range other{0, half};
    if (triangle == Triangle::upper) std::swap(summed, other);
    const auto part = [&](Range rows, Range cols) {
        return a.sub(rows.begin, cols.begin, rows.size(), cols.size());
    };
    const auto rows_of_b = [&](Range rows) { return b.row_range(rows.begin, rows.size()); };
    cuda(stream, part(summed, summed), rows_of_b(summed));
    cublas::gemm(stream, T(1), part(summed, other), rows_of_b(other), T(1), rows_of_b(summed));
    cuda(stream, part(other, other), rows_of_b(other));
}

INLAY_INSTANTIATE(Trmm);

}  // namespace inlay::codelets
