#include "interfaces/routines/trsm.hpp"

#include "interfaces/call/start.hpp"

namespace inlay::routines {

template <class T, bool Solves>
void Triangular<T, Solves>::check(const Argument& a, const Argument& b) const {
    require_system(a, b, side);
}

template <class T, bool Solves>
std::tuple<TiledMatrix<T>, TiledMatrix<T>> Triangular<T, Solves>::tile(Call& call, Argument a,
                                                                       Argument b) const {
    if (side == Side::right) {
        a.transpose();
        b.transpose();
        const auto [left_a, left_b] = Triangular{}.tile(call, a, b);
        return {left_a.transposed(), left_b.transposed()};
    }
    const detail::SolveTilings tilings = tilings_for_solve(call, a, b);
    return {call.tiled<T>(a, tilings.a), call.tiled<T>(b, tilings.b)};
}

#define INSTANTIATE(T) INLAY_INSTANTIATE_START(Trsm<T>) INLAY_INSTANTIATE_START(Trmm<T>)
INLAY_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace inlay::routines

namespace inlay::async {

template <Scalar T>
Future<> trsm(const Runtime& runtime, Side side, Triangle triangle, Diagonal diagonal,
              Compute<T> alpha, const ConstMatrix<T>& a, const Matrix<T>& b) {
    return routines::start(runtime, routines::Trsm<T>{side, triangle, diagonal, alpha},
                           {a.untyped(), b.untyped()});
}

template <Scalar T>
Future<> trmm(const Runtime& runtime, Side side, Triangle triangle, Diagonal diagonal,
              Compute<T> alpha, const ConstMatrix<T>& a, const Matrix<T>& b) {
    return routines::start(runtime, routines::Trmm<T>{side, triangle, diagonal, alpha},
                           {a.untyped(), b.untyped()});
}

#define INSTANTIATE(T)                                                                         \
    template Future<> trmm(const Runtime&, Side, Triangle, Diagonal, T, const ConstMatrix<T>&, \
                           const Matrix<T>&);                                                  \
    template Future<> trsm(const Runtime&, Side, Triangle, Diagonal, T, const ConstMatrix<T>&, \
                           const Matrix<T>&);
INLAY_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace inlay::async
