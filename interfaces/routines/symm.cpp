#include "interfaces/routines/symm.hpp"

#include "interfaces/call/start.hpp"

namespace inlay::routines {

template <class T, bool Hermitian>
void MirroredProduct<T, Hermitian>::check(const Argument& a, const Argument& b,
                                          const Argument& c) const {
    require_square(a);
    require(a.view.rows == (side == Side::left ? b.view.rows : b.view.cols),
            "{} and {}: they cannot be multiplied on that side", a.described(), b.described());
    require(c.shape() == b.shape(), "{}, and the product is {} x {}", c.described(), b.view.rows,
            b.view.cols);
}

template <class T, bool Hermitian>
std::tuple<TiledMatrix<T>, TiledMatrix<T>, TiledMatrix<T>> MirroredProduct<T, Hermitian>::tile(
    Call& call, const Argument& a, Argument b, Argument c) const {
    call.needs_workspace(square_workspace(a));
    const auto tiled_on_the_left = [&](Argument& x) {
        if (side == Side::right) x.transpose();
        const TiledMatrix<T> tiled = call.tiled<T>(x, tilings_for_solve(call, a, x).b);
        return side == Side::right ? tiled.transposed() : tiled;
    };
    return {call.tiled<T>(a, tiling_in_squares(call, a)), tiled_on_the_left(b),
            tiled_on_the_left(c)};
}

#define INSTANTIATE(T) INLAY_INSTANTIATE_START(Symm<T>) INLAY_INSTANTIATE_START(Hemm<T>)
INLAY_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace inlay::routines

namespace inlay::async {

template <Scalar T>
Future<> symm(const Runtime& runtime, Side side, Triangle triangle, Compute<T> alpha,
              const ConstMatrix<T>& a, const ConstMatrix<T>& b, Compute<T> beta,
              const Matrix<T>& c) {
    return routines::start(runtime, routines::Symm<T>{side, triangle, alpha, beta},
                           {a.untyped(), b.untyped(), c.untyped()});
}

template <Scalar T>
Future<> hemm(const Runtime& runtime, Side side, Triangle triangle, Compute<T> alpha,
              const ConstMatrix<T>& a, const ConstMatrix<T>& b, Compute<T> beta,
              const Matrix<T>& c) {
    return routines::start(runtime, routines::Hemm<T>{side, triangle, alpha, beta},
                           {a.untyped(), b.untyped(), c.untyped()});
}

#define INSTANTIATE_AS(name, T)                                                      \
    template Future<> name(const Runtime&, Side, Triangle, T, const ConstMatrix<T>&, \
                           const ConstMatrix<T>&, T, const Matrix<T>&);
#define INSTANTIATE(T) INSTANTIATE_AS(symm, T) INSTANTIATE_AS(hemm, T)
INLAY_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE
#undef INSTANTIATE_AS

}  // namespace inlay::async
