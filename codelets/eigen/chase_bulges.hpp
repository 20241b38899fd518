#pragma once

#include "codelets/eigen/bulges.hpp"

namespace inlay::codelets {

/// Leaves the first columns of a band with one real subdiagonal, by a sweep for each. Each sweep
/// runs two steps behind the last. Further tiles get the bundles of P, which clears columns, and of
/// Q, which clears rows: a Hermitian band was P B P^H, and a triangular one P B Q^T.
template <class T>
struct ChaseBulges {
    static constexpr bool divisible = true;
    BandKind kind;
    Index sweeps;
    const char* name = kind == BandKind::hermitian ? "chase_bulges" : "chase_to_bidiagonal";

    [[nodiscard]] Cost cost(Shape band, Shape /*of_columns*/ = {}, Shape /*of_rows*/ = {}) const {
        const double blocks = kind == BandKind::hermitian ? 1.5 : 2;
        const double entries =
            blocks * band_width * double(sweeps) * (double(band.cols) - double(sweeps) / 2);
        return cost_of<T>(8 * entries, 2 * entries, 0.3,
                          2 * double(sweeps) + double(band.cols) / band_width);
    }
    void cpu(Block<T> band, Block<T> of_columns = {}, Block<T> of_rows = {}) const;
    void cuda(gpu::Stream& stream, Block<T> band, Block<T> of_columns = {},
              Block<T> of_rows = {}) const;
};

template <class T>
void calibrate_chase_bulges(const Workbench<T>& on, const auto& time) {
    if constexpr (Scalar<T>) {
        time(ChaseBulges<T>{BandKind::hermitian, band_width}, readwrite(on.band),
             write(on.bundles));
        time(ChaseBulges<T>{BandKind::triangular, band_width}, readwrite(on.band));
    }
}

}  // namespace inlay::codelets
