#pragma once

#include "codelets/base/codelet.hpp"

namespace inlay::codelets {

/// A = U diag(values) V^H by LAPACK, for a small A that is not wide. A is lost, and all are
/// column-major. U is thin or full. A GPU's worker also calls LAPACK.
template <class T>
struct VendorSvd {
    static constexpr const char* name = "vendor_svd";

    /// Each column of its reduction reads all that is left of the matrix twice.
    [[nodiscard]] Cost cost(Shape a, Shape /*values*/, Shape u = {}, Shape /*vh*/ = {}) const {
        const double cube = a.entries() * double(a.cols);
        return cost_of<T>((u.cols > 0 ? 11 : 3) * cube, 2 * cube / 3, 0.5, 4 * double(a.cols));
    }
    void cpu(Block<T> a, Block<Real<T>> values, Block<T> u = {}, Block<T> vh = {}) const;
    void cuda(gpu::Stream& stream, Block<T> a, Block<Real<T>> values, Block<T> u = {},
              Block<T> vh = {}) const;
};

/// It has no task beside it that another worker could take, so its model learns from real calls.
template <class T>
void calibrate_vendor_svd(const Workbench<T>& /*on*/, const auto& /*time*/) {}

}  // namespace inlay::codelets
