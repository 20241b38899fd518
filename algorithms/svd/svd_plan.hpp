#pragma once
// Each plan's width is that of the slabs in which a matrix is reduced. There is none where one call
// of LAPACK is quicker.

#include "algorithms/common/plan.hpp"

namespace inlay {

/// Whether a matrix that is not wide first gives way to its R.
inline bool reduces_by_qr(Shape a) {
    return double(a.rows) >= tuning::qr_before_svd * double(a.cols);
}

Plan plan_svd(const Target& target, const MatrixInfo& a, const MatrixInfo& u, const MatrixInfo& vh);
Plan plan_polar(const Target& target, const MatrixInfo& a, const MatrixInfo& u,
                const MatrixInfo& p);
Plan plan_least_squares(const Target& target, const MatrixInfo& a, const MatrixInfo& b,
                        const MatrixInfo& vh);

}  // namespace inlay
