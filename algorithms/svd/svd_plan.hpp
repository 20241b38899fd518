#pragma once
// Each plan's width is that of the slabs in which a matrix is reduced. There is none where one call
// of a vendor is quicker.

#include "algorithms/eigen/eigen_plan.hpp"

namespace inlay {

/// Whether a matrix that is not wide first gives way to its R.
inline bool reduces_by_qr(Shape a) {
    return double(a.rows) >= tuning::qr_before_svd * double(a.cols);
}

/// The quicker of LAPACK's and cuSOLVER's, for a matrix that is not wide.
VendorCall vendors_svd(const Engine& engine, const MatrixInfo& a, Index vectors, bool distributed);

Plan plan_svd(const Target& target, const MatrixInfo& a, const MatrixInfo& u, const MatrixInfo& vh);
Plan plan_polar(const Target& target, const MatrixInfo& a, const MatrixInfo& u,
                const MatrixInfo& p);
Plan plan_least_squares(const Target& target, const MatrixInfo& a, const MatrixInfo& b,
                        const MatrixInfo& vh);

}  // namespace inlay
