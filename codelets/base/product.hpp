#pragma once

#include "runtime/base/scalar.hpp"

namespace inlay {

/// All of C = alpha A B + beta C but the matrices. As in BLAS, an input can be conjugated only
/// where its layout is not C's. With a beta of 0, C is not read.
template <class T>
struct Product {
    T alpha;
    T beta;
    bool conjugate_a = false;
    bool conjugate_b = false;
    Math math = Math::exact;

    /// For the transposed C, which is the transposed B times the transposed A.
    [[nodiscard]] Product transposed() const {
        return {alpha, beta, conjugate_b, conjugate_a, math};
    }
};

}  // namespace inlay
