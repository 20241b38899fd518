#pragma once

#include "algorithms/common/movement.hpp"
#include "algorithms/lu/lu.hpp"
#include "algorithms/lu/solve.hpp"
#include "inlay/routines.hpp"
#include "interfaces/call/description.hpp"

namespace inlay::routines {

/// The panels' width in a copy, for a distribution whose blocks cannot be panels.
using CopyWidth = std::optional<Index>;

/// P A = L U.
template <class T>
struct Getrf {
    using Result = LuStatus;
    static constexpr const char* name = "getrf";
    static constexpr std::array operands{output<T>("A")};

    std::span<Index> pivots{};

    [[nodiscard]] auto terms() const { return std::tuple(PerRank(pivots)); }
    [[nodiscard]] double flops(Shape a) const {
        const auto steps = double(std::min(a.rows, a.cols));
        return flop_weight<T> * (a.entries() * steps - steps * steps * steps / 3);
    }
    void check(const Argument& a) const;
    std::tuple<TiledMatrix<T>, CopyWidth> tile(Call& call, const Argument& a) const;
    auto submit(Graph& graph, const TiledMatrix<T>& a, CopyWidth copy_width = {}) const {
        return [record = factor(graph, a, copy_width)] { return LuStatus{record->first_zero()}; };
    }

    std::shared_ptr<const PivotRecord> factor(Graph& graph, const TiledMatrix<T>& a,
                                              CopyWidth copy_width) const {
        if (!copy_width) return factor_lu(graph, a, Precision::fp32, pivots);
        const TiledMatrix<T> work(graph.engine(), lu_distribution(a.shape(), *copy_width, a.grid()),
                                  Layout::row_major);
        inlay::copy(graph, a, work);
        auto record = factor_lu(graph, work, Precision::fp32, pivots);
        inlay::copy(graph, work, a);
        return record;
    }
};

/// B = inverse(op(A)) B, from getrf's factors.
template <class T>
struct Getrs {
    using Result = void;
    static constexpr const char* name = "getrs";
    static constexpr std::array operands{input<T>("A"), output<T>("B")};

    Op op = Op::none;
    std::span<const Index> pivots{};  ///< The ranks agree on their values in `tile`.

    [[nodiscard]] auto terms() const {
        return std::tuple(Agreed("the operation", op), PerRank(pivots));
    }
    [[nodiscard]] double flops(Shape a, Shape b) const {
        return flop_weight<T> * 2 * a.entries() * double(b.cols);
    }
    void check(const Argument& a, const Argument& b) const;
    std::tuple<TiledMatrix<T>, TiledMatrix<T>> tile(Call& call, const Argument& a,
                                                    const Argument& b) const;
    void submit(Graph& graph, const TiledMatrix<T>& a, const TiledMatrix<T>& b) const {
        const auto used = pivots.first(std::min<std::size_t>(pivots.size(), a.rows()));
        solve_with_lu(graph, op, a, rows_of_pivots(used, a.rows()), b);
    }
};

/// getrf, and then getrs unless A is singular.
template <class T>
struct Gesv {
    using Result = LuStatus;
    static constexpr const char* name = "gesv";
    static constexpr std::array operands{output<T>("A"), output<T>("B")};

    std::span<Index> pivots{};

    [[nodiscard]] auto terms() const { return std::tuple(PerRank(pivots)); }
    [[nodiscard]] double flops(Shape a, Shape b) const {
        return Getrf<T>{}.flops(a) + Getrs<T>{}.flops(a, b);
    }
    void check(const Argument& a, const Argument& b) const;
    std::tuple<TiledMatrix<T>, TiledMatrix<T>, CopyWidth> tile(Call& call, const Argument& a,
                                                               const Argument& b) const;
    auto submit(Graph& graph, const TiledMatrix<T>& a, const TiledMatrix<T>& b,
                CopyWidth copy_width = {}) const {
        const auto record = Getrf<T>{pivots}.factor(graph, a, copy_width);
        return [status = LuStatus{solve_unless_singular(graph, a, *record, b)}] { return status; };
    }
};

}  // namespace inlay::routines
