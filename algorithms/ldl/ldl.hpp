#pragma once
// A = L D L^H, or L D L^T, with LAPACK's pivots and storage. An upper triangle is eliminated from
// its last column back. A pivot may come from any column, so one worker, or one crew, has all of A
// as a single tile. A matrix in several tiles is gathered on the rank that has its first entry.

#include <span>

#include "algorithms/common/host_value.hpp"
#include "codelets/ldl/solve_ldl.hpp"

namespace inlay {

struct BlockPivots {
    std::vector<Index> pivots;  ///< As LAPACK's.
    Index first_zero = 0;       ///< LAPACK's info.
};

/// The factors replace that triangle of A.
template <class T>
struct LdlFactoring {
    /// Every rank gets the pivots, and so does `callers` unless it is empty.
    LdlFactoring(Graph& graph, Triangle triangle, bool hermitian, const TiledMatrix<T>& a,
                 Index width, std::span<Index> callers);

    TiledMatrix<T> factors;  ///< As one tile.
    HostValue<BlockPivots> found;
};

/// Solves with such factors, as often as is wanted.
template <class T>
class LdlSolver {
public:
    /// The width is the factorization's. Throws for pivots that it cannot have given.
    LdlSolver(Graph& graph, Triangle triangle, bool hermitian, const TiledMatrix<T>& factors,
              std::span<const Index> pivots, Index width);

    /// B = inverse(op(A)) B.
    void solve(const TiledMatrix<T>& b, Op op = Op::none) const;

private:
    Graph& graph_;
    codelets::SolveLdl<T> codelet_;
    bool conjugated_;
    Tile<T> factors_;
    Tile<T> moved_;
};

}  // namespace inlay
