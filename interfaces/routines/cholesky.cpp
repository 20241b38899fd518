#include "interfaces/routines/cholesky.hpp"

#include "interfaces/call/start.hpp"

namespace inlay::routines {

template <class T>
void Potrf<T>::check(const Argument& a) const {
    require_square(a);
}

template <class T>
std::tuple<TiledMatrix<T>, PanelWidth> Potrf<T>::tile(Call& call, const Argument& a) const {
    if (a.on_gpu()) call.keep_to_gpus();
    call.needs_workspace(cholesky_workspace(call, a));
    return {detail::tiled_for_cholesky<T>(call, a, triangle), cholesky_panel(a)};
}

template <class T>
void Potrs<T>::check(const Argument& a, const Argument& b) const {
    require_system(a, b);
}

template <class T>
std::tuple<TiledMatrix<T>, TiledMatrix<T>> Potrs<T>::tile(Call& call, const Argument& a,
                                                          const Argument& b) const {
    const detail::SolveTilings tilings = tilings_for_solve(call, a, b);
    // In the tiles that potrf left, if a CholeskyFactorization keeps them.
    return {a.distributed() ? detail::tiled_for_cholesky<T>(call, a, triangle)
                            : call.tiled<T>(a, tilings.a),
            call.tiled<T>(b, tilings.b)};
}

template <class T>
void Posv<T>::check(const Argument& a, const Argument& b) const {
    require_system(a, b);
}

template <class T>
std::tuple<TiledMatrix<T>, TiledMatrix<T>, PanelWidth> Posv<T>::tile(Call& call, const Argument& a,
                                                                     const Argument& b) const {
    const auto [factor, width] = Potrf<T>{triangle}.tile(call, a);
    return {factor, call.tiled<T>(b, tilings_for_solve(call, a, b).b), width};
}

#define INSTANTIATE(T)                \
    INLAY_INSTANTIATE_START(Potrf<T>) \
    INLAY_INSTANTIATE_START(Potrs<T>) \
    INLAY_INSTANTIATE_START(Posv<T>)
INLAY_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace inlay::routines

namespace inlay::async {

template <Scalar T>
Future<CholeskyStatus> potrf(const Runtime& runtime, Triangle triangle, const Matrix<T>& a) {
    return routines::start(runtime, routines::Potrf<T>{triangle}, {a.untyped()});
}

template <Scalar T>
Future<> potrs(const Runtime& runtime, Triangle triangle, const ConstMatrix<T>& factor,
               const Matrix<T>& b) {
    return routines::start(runtime, routines::Potrs<T>{triangle}, {factor.untyped(), b.untyped()});
}

template <Scalar T>
Future<CholeskyStatus> posv(const Runtime& runtime, Triangle triangle, const Matrix<T>& a,
                            const Matrix<T>& b) {
    return routines::start(runtime, routines::Posv<T>{triangle}, {a.untyped(), b.untyped()});
}

#define INSTANTIATE(T)                                                                          \
    template Future<CholeskyStatus> potrf(const Runtime&, Triangle, const Matrix<T>&);          \
    template Future<> potrs(const Runtime&, Triangle, const ConstMatrix<T>&, const Matrix<T>&); \
    template Future<CholeskyStatus> posv(const Runtime&, Triangle, const Matrix<T>&,            \
                                         const Matrix<T>&);
INLAY_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace inlay::async
