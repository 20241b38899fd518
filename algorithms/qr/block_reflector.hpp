#pragma once

#include <span>

#include "algorithms/common/priorities.hpp"
#include "runtime/graph/graph.hpp"

namespace inlay {

/// H = I - V T V^H, the product of a panel's reflectors. V is a copy that holds its zeros and ones,
/// and lies on the panel's own ranks.
template <class T>
class BlockReflector {
public:
    /// Of a panel that it factors in place, as LAPACK's geqrf would. Unless it `is_applied`, only
    /// T's diagonal is found.
    static BlockReflector by_factoring(Graph& graph, const TiledMatrix<T>& panel, bool is_applied);
    /// Of a panel that has been factored.
    static BlockReflector stored_in(Graph& graph, const TiledMatrix<T>& panel,
                                    std::span<const T> tau);

    /// Its diagonal is tau.
    [[nodiscard]] const TiledMatrix<T>& triangle() const { return t_; }

    /// C = H C, or H^H C for `Op::adjoint`. `priority_at` is given the columns of C.
    void apply(Op op, const TiledMatrix<T>& c, const PriorityAt& priority_at = {}) const;

private:
    BlockReflector(Graph& graph, const TiledMatrix<T>& panel);

    void factor_by_strips(const TiledMatrix<T>& panel, const Tile<T>& r) const;
    [[nodiscard]] std::vector<Tile<T>> rows_beside(const TiledMatrix<T>& c) const;
    [[nodiscard]] Tile<T> project(std::span<const Tile<T>> v_rows, const TiledMatrix<T>& c,
                                  std::span<const Strip> rows, const Strip& col) const;

    Graph& graph_;
    TiledMatrix<T> v_;
    TiledMatrix<T> t_;
};

}  // namespace inlay
