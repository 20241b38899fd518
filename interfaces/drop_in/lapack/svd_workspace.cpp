#include "interfaces/drop_in/lapack/svd_workspace.hpp"

#include <algorithm>
#include <climits>
#include <cmath>

// Here k is the shorter side, and l the longer. From some ratio of the two on, each driver starts
// with QR, and then reduces a square to bidiagonal form.

namespace inlay::drop_in::lapack {
namespace {

Index least_for_gesdd(bool complex, Vectors job, Index k, Index l) {
    const bool starts_with_qr = l >= (complex ? 17 * k / 9 : 11 * k / 6);
    const Index of_copy = job == Vectors::over_a ? k * k : 0;
    if (job == Vectors::none) {
        if (starts_with_qr) return (complex ? 3 : 8) * k;
        return complex ? 2 * k + l : 10 * k;
    }
    const Index of_square = complex ? 3 * k : 3 * k * k + 7 * k;
    if (!starts_with_qr) return of_copy + (complex ? 2 * k + l : of_square);
    return of_copy + k * k + std::max(of_square, job == Vectors::all ? k + l : 0);
}

/// Of `dlalsd`, whose tree has leaves of 25 rows.
Index least_to_divide_and_conquer(Index k, Index nrhs) {
    const Index levels = std::max(0, int(std::log2(double(k) / 26)) + 1);
    return (9 + 2 * 25 + 8 * levels + nrhs) * k + Index{26} * 26;
}

}  // namespace

Index least_workspace(SvdDriver driver, bool complex, const SvdSizes& sizes) {
    constexpr Index most = INT_MAX / 2;  // so that no product overflows
    const Index k = std::min({sizes.rows, sizes.cols, most});
    const Index l = std::min(std::max(sizes.rows, sizes.cols), most * most);
    const Index nrhs = std::clamp<Index>(sizes.nrhs, 0, most);
    if (k <= 0) return 1;
    if (driver == SvdDriver::gesdd) return least_for_gesdd(complex, sizes.of_longer_side, k, l);

    const bool is_long = l >= 8 * k / 5;
    const Index of_bidiagonal = (complex ? 2 : 3) * k;
    const Index of_iteration = complex ? 0 : 5 * k;
    if (driver == SvdDriver::gesvd)
        return std::max(of_bidiagonal + (is_long && sizes.of_longer_side == Vectors::none ? k : l),
                        of_iteration);
    const Index reduced = is_long && sizes.rows >= sizes.cols ? k : l;
    if (driver == SvdDriver::gelss)
        return std::max(of_bidiagonal + std::max(complex ? l : reduced, nrhs), of_iteration);
    if (complex) return of_bidiagonal + std::max(reduced, k * nrhs);
    return of_bidiagonal + least_to_divide_and_conquer(k, nrhs);
}

}  // namespace inlay::drop_in::lapack
