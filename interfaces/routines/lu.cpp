#include "interfaces/routines/lu.hpp"

#include "interfaces/call/lists.hpp"
#include "interfaces/call/start.hpp"

namespace inlay::routines {
namespace {

/// Swaps row first + t with row pivots[t], for each t in turn.
template <class T>
struct Laswp {
    using Result = void;
    static constexpr const char* name = "laswp";
    static constexpr std::array operands{output<T>("A")};

    std::span<const Index> pivots;
    Index first;
    bool backwards;

    [[nodiscard]] auto terms() const {
        return std::tuple(PerRank(pivots), Agreed("the first row", first),
                          Agreed("going backwards", backwards));
    }
    void check(const Argument& a) const {
        require(first >= 0 && std::ssize(pivots) <= a.view.rows - first,
                "{}, so there cannot be {} swaps from row {}", a.described(), pivots.size(), first);
        detail::require_on_host("pivots", pivots);
    }
    auto tile(Call& call, const Argument& a) const {
        call.copies_parts();
        read_pivots(call, pivots, a.view.rows);
        return std::tuple(detail::tiled_for_sweep<T>(call, a));
    }
    void submit(Graph& graph, const TiledMatrix<T>& a) const {
        swap_rows(graph, {rows_of_pivots(pivots, a.rows()), first, backwards}, a);
    }
};

}  // namespace

template <class T>
void Getrf<T>::check(const Argument& a) const {
    require_one_for_each_step("pivots", pivots, a);
}

template <class T>
std::tuple<TiledMatrix<T>, CopyWidth> Getrf<T>::tile(Call& call, const Argument& a) const {
    const detail::Tiling tiling = tiling_for_lu(call, a);
    if (a.on_gpu()) call.keep_to_gpus();
    CopyWidth copy_width;
    if (!lu_works_in_place(a)) copy_width = panel_width(call, a);
    call.needs_workspace(lu_workspace(call, a, copy_width.value_or(tiling.tile.cols)));
    if (copy_width) call.needs_copy(lu_copy(a, *copy_width));
    write_list(call, pivots, a);
    return {call.tiled<T>(a, tiling), copy_width};
}

template <class T>
void Getrs<T>::check(const Argument& a, const Argument& b) const {
    require_system(a, b);
    require_one_for_each_step("pivots", pivots, a);
}

template <class T>
std::tuple<TiledMatrix<T>, TiledMatrix<T>> Getrs<T>::tile(Call& call, const Argument& a,
                                                          const Argument& b) const {
    read_pivots(call, pivots.first(a.view.rows), a.view.rows);
    const detail::SolveTilings tilings = tilings_for_solve(call, a, b);
    // In the tiles that getrf left, if a Factorization keeps them.
    return {call.tiled<T>(a, a.distributed() ? tiling_for_lu(call, a) : tilings.a),
            call.tiled<T>(b, tilings.b)};
}

template <class T>
void Gesv<T>::check(const Argument& a, const Argument& b) const {
    require_system(a, b);
    if (!pivots.empty()) require_one_for_each_step("pivots", pivots, a);
}

template <class T>
std::tuple<TiledMatrix<T>, TiledMatrix<T>, CopyWidth> Gesv<T>::tile(Call& call, const Argument& a,
                                                                    const Argument& b) const {
    const auto [factors, copy_width] = Getrf<T>{pivots}.tile(call, a);
    return {factors, call.tiled<T>(b, tilings_for_solve(call, a, b).b), copy_width};
}

#define INSTANTIATE(T)                \
    INLAY_INSTANTIATE_START(Getrf<T>) \
    INLAY_INSTANTIATE_START(Getrs<T>) \
    INLAY_INSTANTIATE_START(Gesv<T>)
INLAY_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace inlay::routines

namespace inlay::async {

template <Scalar T>
Future<LuStatus> getrf(const Runtime& runtime, const Matrix<T>& a, std::span<Index> pivots) {
    return routines::start(runtime, routines::Getrf<T>{pivots}, {a.untyped()});
}

template <Scalar T>
Future<> getrs(const Runtime& runtime, Op op, const ConstMatrix<T>& factors,
               std::span<const Index> pivots, const Matrix<T>& b) {
    return routines::start(runtime, routines::Getrs<T>{op, pivots},
                           {factors.untyped(), b.untyped()});
}

template <Scalar T>
Future<LuStatus> gesv(const Runtime& runtime, const Matrix<T>& a, const Matrix<T>& b,
                      std::span<Index> pivots) {
    return routines::start(runtime, routines::Gesv<T>{pivots}, {a.untyped(), b.untyped()});
}

template <Scalar T>
Future<> laswp(const Runtime& runtime, const Matrix<T>& a, std::span<const Index> pivots,
               Index first, bool backwards) {
    return routines::start(runtime, routines::Laswp<T>{pivots, first, backwards}, {a.untyped()});
}

#define INSTANTIATE(T)                                                                         \
    template Future<LuStatus> getrf(const Runtime&, const Matrix<T>&, std::span<Index>);       \
    template Future<LuStatus> gesv(const Runtime&, const Matrix<T>&, const Matrix<T>&,         \
                                   std::span<Index>);                                          \
    template Future<> getrs(const Runtime&, Op, const ConstMatrix<T>&, std::span<const Index>, \
                            const Matrix<T>&);                                                 \
    template Future<> laswp(const Runtime&, const Matrix<T>&, std::span<const Index>, Index, bool);
INLAY_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace inlay::async
