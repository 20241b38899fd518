#include "algorithms/lu/solve.hpp"
#include "interfaces/call/by_name.hpp"

namespace inlay {
namespace routines {
namespace {

/// Swaps row first + t with row pivots[t], for each t in turn.
template <class T>
struct Laswp {
    using Result = void;
    static constexpr const char* name = "laswp";
    static constexpr Roles operands{output<T>("A")};

    std::span<const Index> pivots;
    Index first;
    bool backwards;
    static constexpr std::tuple parameters{pivot_list(&Laswp::pivots, Length::any),
                                           agreed("first", &Laswp::first, "the first row"),
                                           agreed("backwards", &Laswp::backwards)};

    void check(const MatrixInfo& a) const {
        require(first >= 0 && std::ssize(pivots) <= a.rows - first,
                "{}, so there cannot be {} swaps from row {}", a, pivots.size(), first);
    }
    static Plan plan(const Target& target, const MatrixInfo& a) {
        return {.tilings = {tiling_for_sweep(target, a)}, .copies_parts = true};
    }
    void submit(Graph& graph, const TiledMatrix<T>& a) const {
        swap_rows(graph, {rows_of_pivots(pivots, a.rows()), first, backwards}, a);
    }
};

}  // namespace
}  // namespace routines

INLAY_NAME_DESCRIPTION(laswp, Laswp<T>)
#define INSTANTIATE(T) template decltype(async::laswp<T>) async::laswp<T>;
INLAY_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace inlay
