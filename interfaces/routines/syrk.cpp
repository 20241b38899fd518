#include "interfaces/routines/syrk.hpp"

#include "interfaces/call/start.hpp"
#include "runtime/base/float_mode.hpp"

namespace inlay::routines {
namespace {

void require_square_of(const Argument& a, const Argument& c) {
    require(c.shape() == Shape{a.view.rows, a.view.rows}, "{}, and the product is {} x {}",
            c.described(), a.view.rows, a.view.rows);
}

/// A factor of C, in rows like C's squares.
template <class T>
TiledMatrix<T> tiled_as_factor(Call& call, const Argument& a) {
    if (a.distributed() || a.on_gpu()) return detail::tiled_for_sweep<T>(call, a);
    detail::Tiling tiling = tiling_in_squares(call, a);
    if (call.session().engine.gpu_count() == 0) tiling.tile.cols = Axis::all_blocks;
    return call.tiled<T>(a, tiling);
}

}  // namespace

template <class T, bool Hermitian>
void RankUpdate<T, Hermitian>::check(const Argument& a, const Argument& c) const {
    require_square_of(a, c);
}

template <class T, bool Hermitian>
std::tuple<TiledMatrix<T>, TiledMatrix<T>> RankUpdate<T, Hermitian>::tile(Call& call,
                                                                          const Argument& a,
                                                                          const Argument& c) const {
    return {tiled_as_factor<T>(call, a),
            detail::tiled_as_lower<T>(call, c, triangle, detail::tiling_in_squares)};
}

template <class T, bool Hermitian>
void TwoRankUpdate<T, Hermitian>::check(const Argument& a, const Argument& b,
                                        const Argument& c) const {
    require(a.shape() == b.shape(), "{} and {}: they must have one shape", a.described(),
            b.described());
    require_square_of(a, c);
}

template <class T, bool Hermitian>
std::tuple<TiledMatrix<T>, TiledMatrix<T>, TiledMatrix<T>> TwoRankUpdate<T, Hermitian>::tile(
    Call& call, const Argument& a, const Argument& b, const Argument& c) const {
    call.needs_workspace(square_workspace(c));
    return {tiled_as_factor<T>(call, a), tiled_as_factor<T>(call, b),
            detail::tiled_as_lower<T>(call, c, triangle, detail::tiling_in_squares)};
}

#define INSTANTIATE(T)                \
    INLAY_INSTANTIATE_START(Syrk<T>)  \
    INLAY_INSTANTIATE_START(Herk<T>)  \
    INLAY_INSTANTIATE_START(Syr2k<T>) \
    INLAY_INSTANTIATE_START(Her2k<T>)
INLAY_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace inlay::routines

namespace inlay::async {

template <Scalar T>
Future<> syrk(const Runtime& runtime, Triangle triangle, Compute<T> alpha, const ConstMatrix<T>& a,
              Compute<T> beta, const Matrix<T>& c) {
    return routines::start(runtime, routines::Syrk<T>{triangle, alpha, beta},
                           {a.untyped(), c.untyped()});
}

template <Scalar T>
Future<> herk(const Runtime& runtime, Triangle triangle, double alpha, const ConstMatrix<T>& a,
              double beta, const Matrix<T>& c) {
    const RoundingScope no_traps(std::fegetround());
    return routines::start(runtime, routines::Herk<T>{triangle, Real<T>(alpha), Real<T>(beta)},
                           {a.untyped(), c.untyped()});
}

template <Scalar T>
Future<> syr2k(const Runtime& runtime, Triangle triangle, Compute<T> alpha, const ConstMatrix<T>& a,
               const ConstMatrix<T>& b, Compute<T> beta, const Matrix<T>& c) {
    return routines::start(runtime, routines::Syr2k<T>{triangle, alpha, beta},
                           {a.untyped(), b.untyped(), c.untyped()});
}

template <Scalar T>
Future<> her2k(const Runtime& runtime, Triangle triangle, Compute<T> alpha, const ConstMatrix<T>& a,
               const ConstMatrix<T>& b, double beta, const Matrix<T>& c) {
    const RoundingScope no_traps(std::fegetround());
    return routines::start(runtime, routines::Her2k<T>{triangle, alpha, Real<T>(beta)},
                           {a.untyped(), b.untyped(), c.untyped()});
}

#define INSTANTIATE(T)                                                                      \
    template Future<> syr2k(const Runtime&, Triangle, T, const ConstMatrix<T>&,             \
                            const ConstMatrix<T>&, T, const Matrix<T>&);                    \
    template Future<> her2k(const Runtime&, Triangle, T, const ConstMatrix<T>&,             \
                            const ConstMatrix<T>&, double, const Matrix<T>&);               \
    template Future<> syrk(const Runtime&, Triangle, T, const ConstMatrix<T>&, T,           \
                           const Matrix<T>&);                                               \
    template Future<> herk(const Runtime&, Triangle, double, const ConstMatrix<T>&, double, \
                           const Matrix<T>&);
INLAY_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace inlay::async
