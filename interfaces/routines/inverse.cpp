#include "interfaces/routines/inverse.hpp"

#include "interfaces/call/lists.hpp"
#include "interfaces/call/start.hpp"

namespace inlay::routines {

template <class T>
void Trtri<T>::check(const Argument& a) const {
    require_square(a);
}

template <class T>
std::tuple<TiledMatrix<T>> Trtri<T>::tile(Call& call, const Argument& a) const {
    call.needs_workspace(square_workspace(a));
    return detail::tiled_as_lower<T>(call, a, triangle, detail::tiling_in_squares, diagonal);
}

template <class T>
void Getri<T>::check(const Argument& a) const {
    require_square(a);
    require_one_for_each_step("pivots", pivots, a);
}

template <class T>
std::tuple<TiledMatrix<T>, Index> Getri<T>::tile(Call& call, const Argument& a) const {
    const Index width = inversion_width(call, a);
    const auto panel = Buffer::bytes_for({a.view.rows, std::min(width, a.view.cols)}, sizeof(T));
    call.needs_workspace(std::max(double(panel), square_workspace(a)));
    read_pivots(call, pivots.first(a.view.rows), a.view.rows);
    detail::Tiling squares = tiling_in_squares(call, a);
    squares.insist = true;  // in getrf's block columns, each step would be a single task
    return {call.tiled<T>(a, squares), width};
}

#define INSTANTIATE(T)                \
    INLAY_INSTANTIATE_START(Trtri<T>) \
    INLAY_INSTANTIATE_START(Potri<T>) \
    INLAY_INSTANTIATE_START(Getri<T>)
INLAY_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace inlay::routines

namespace inlay::async {

template <Scalar T>
Future<SolveStatus> trtri(const Runtime& runtime, Triangle triangle, Diagonal diagonal,
                          const Matrix<T>& a) {
    return routines::start(runtime, routines::Trtri<T>{triangle, diagonal}, {a.untyped()});
}

template <Scalar T>
Future<SolveStatus> potri(const Runtime& runtime, Triangle triangle, const Matrix<T>& factor) {
    return routines::start(runtime, routines::Potri<T>{triangle}, {factor.untyped()});
}

template <Scalar T>
Future<SolveStatus> getri(const Runtime& runtime, const Matrix<T>& factors,
                          std::span<const Index> pivots) {
    return routines::start(runtime, routines::Getri<T>{pivots}, {factors.untyped()});
}

#define INSTANTIATE(T)                                                                        \
    template Future<SolveStatus> trtri(const Runtime&, Triangle, Diagonal, const Matrix<T>&); \
    template Future<SolveStatus> potri(const Runtime&, Triangle, const Matrix<T>&);           \
    template Future<SolveStatus> getri(const Runtime&, const Matrix<T>&, std::span<const Index>);
INLAY_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace inlay::async
