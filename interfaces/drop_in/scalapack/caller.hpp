#pragma once
// What the routines of libinlay_scalapack.so share. Each returns false, on all ranks of the grid,
// if the call is ScaLAPACK's. So is any call with a bad argument, which ScaLAPACK then reports.

#include <vector>

#include "interfaces/drop_in/common/export.hpp"
#include "interfaces/drop_in/scalapack/descriptor.hpp"

#define INLAY_EXPORT(symbol, routine, letter, parameters, arguments, is_small, attempt) \
    INLAY_CONSIDER(symbol, routine, letter, parameters, arguments, attempt)             \
    INLAY_EXPORT_AS(symbol, usual, symbol, parameters, arguments, is_small)

// A sub-matrix as a symbol's parameters, as arguments for ScaLAPACK, and as one for Inlay.
#define INLAY_TAKE(x) Out x, Int x##_row, Int x##_col, Int x##_descriptor
#define INLAY_PASS(x) x, x##_row, x##_col, x##_descriptor
#define INLAY_WRAP(x) (Argument{x, *x##_row, *x##_col, x##_descriptor})

namespace inlay::drop_in::scalapack {

using Int = const int*;

/// The sub-matrix of which op has this shape.
struct Operand {
    Argument argument;
    Shape shape;
    Op op = Op::none;
};

inline std::array<Operand, 2> system_of(int n, int nrhs, const Argument& a, const Argument& b) {
    return {{{a, {n, n}}, {b, {n, nrhs}}}};
}

/// A call's operands, as this process has them.
class Placement {
public:
    Placement(Type type, std::span<const Operand> operands, std::span<Array> arrays);

    /// Settles with the other ranks whether to offer the request to the backend.
    bool all_can_tile(Request& request) const;
    [[nodiscard]] bool valid() const { return valid_; }
    /// Whether ScaLAPACK's LU and Cholesky take them: A has square blocks and starts at one's
    /// corner, and B's rows lie as A's do. Inlay could do more, but any call may be handed on, and
    /// must then end the same way.
    [[nodiscard]] bool suits_factors() const;

    /// Room for all pivots, as Inlay has them on every rank.
    [[nodiscard]] std::vector<Index> all_pivots() const;
    void gather_pivots(const int* local, std::span<Index> all) const;
    void keep_local_pivots(std::span<const Index> all, int* local) const;

private:
    Grid grid_;
    std::vector<SubMatrix> matrices_;
    bool valid_ = true;
};

template <class Routine>
using Operands = std::array<Operand, Routine::operands.size()>;

/// Only the routines of LU and Cholesky have an `info`.
template <class Routine>
bool offer(Interception& call, const Routine& routine, const Operands<Routine>& operands,
           int* info = nullptr) {
    Arrays<Routine> arrays;
    const Placement placement(type_named(Routine::operands.front().type), operands, arrays);
    Request request(routine, arrays);
    if (!placement.valid() || (info != nullptr && !placement.suits_factors())) return false;
    if (!placement.all_can_tile(request) || !call.tile(request)) return false;
    if (info != nullptr) *info = int(request.info);
    return true;
}

template <class Routine, class Pivot>
bool offer(Interception& call, Routine routine, const Operands<Routine>& operands, Pivot* pivots,
           int* info) {
    Arrays<Routine> arrays;
    const Placement placement(type_named(Routine::operands.front().type), operands, arrays);
    Request request(routine, arrays);
    if (!placement.valid() || !placement.suits_factors() || !placement.all_can_tile(request))
        return false;
    std::vector<Index> all = placement.all_pivots();
    if constexpr (std::is_const_v<Pivot>) placement.gather_pivots(pivots, all);
    for_each_member<routines::Kind::pivots>(routine, [&](auto& list) { list = all; });
    if (!call.tile(request)) return false;
    if constexpr (!std::is_const_v<Pivot>) placement.keep_local_pivots(all, pivots);
    *info = int(request.info);
    return true;
}

}  // namespace inlay::drop_in::scalapack
