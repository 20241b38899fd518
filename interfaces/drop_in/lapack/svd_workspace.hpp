#pragma once

#include "inlay/types.hpp"

namespace inlay::drop_in::lapack {

enum class SvdDriver { gesvd, gesdd, gelss, gelsd };

/// Which of a side's singular vectors are wanted. Those that go over A are the thin ones.
enum class Vectors { none, thin, all, over_a };

struct SvdSizes {
    Index rows;
    Index cols;
    Vectors of_longer_side = Vectors::none;
    Index nrhs = 0;
};

/// The least `lwork` that netlib's LAPACK takes.
Index least_workspace(SvdDriver driver, bool complex, const SvdSizes& sizes);

}  // namespace inlay::drop_in::lapack
