#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

#include "inlay/version.h"

namespace inlay {

/// Sizes, offsets and pivots. Rows and columns count from 0 unless a call says otherwise.
using Index = std::int64_t;

enum class Layout { column_major, row_major };
enum class Side { left, right };
enum class Op { none, transpose, adjoint };
enum class Triangle { lower, upper };
enum class Diagonal { non_unit, unit };
enum class Norm { max, one, infinity, frobenius };

/// TF32 rounds the inputs of FP32 products to 10 bits, on a GPU's tensor cores. `emulated` makes
/// FP64 products from exact products of bytes, where that is faster and about as accurate.
enum class Math { exact, tf32, emulated };

/// Of the products in a factorization whose entries are FP32.
enum class Precision { fp32, tf32, fp16 };

/// Where LU factors a panel, which is a block column, when that lies on several ranks. `spread`
/// leaves it where it is, at one small reduction for each column. `gathered` brings it to one rank
/// and back. Both choose pivots by the same rule.
enum class PanelMethod { automatic, spread, gathered };

/// The indices from `begin` up to, and without, `end`.
struct Range {
    Index begin = 0;
    Index end = 0;

    [[nodiscard]] Index size() const { return end - begin; }
    [[nodiscard]] bool empty() const { return end <= begin; }
    friend bool operator==(const Range&, const Range&) = default;
};

enum class Fault {
    invalid_argument,  ///< Nothing was written.
    out_of_memory,     ///< Nothing was written.
    device,            ///< A GPU is missing, or one of its libraries reported an error.
    task,              ///< A task failed, and the outputs are undefined.
    io,
};

/// What every call throws. A collective call throws the same error on all its ranks.
class Error : public std::runtime_error {
public:
    Error(Fault fault, const std::string& message) : std::runtime_error(message), fault_(fault) {}
    [[nodiscard]] Fault fault() const noexcept { return fault_; }

private:
    Fault fault_;
};

}  // namespace inlay
