#include "interfaces/routines/syrk.hpp"

#include "interfaces/routines/start.hpp"
#include "runtime/base/float_mode.hpp"

namespace inlay::routines {
namespace {

/// Square tiles leave most of the other triangle untouched. Each core gets about four.
Index side_of_tiles(const detail::Session& session, const Argument& c) {
    const Engine& engine = session.engine;
    if (session.tile_width) return *session.tile_width;
    if (engine.gpu_count() > 0) {
        constexpr Index widest = 4096;
        const double fitting = std::sqrt(engine.least_gpu_memory() / 32 / c.view.entry_bytes);
        return std::min(widest, round_up(Index(fitting), 64));
    }
    const auto along_side = Index(std::ceil(std::sqrt(8 * engine.cpu_count())));
    return std::max<Index>(192, round_up(ceil_div(c.view.rows, along_side), 8));
}

}  // namespace

template <class T, bool Hermitian>
void RankUpdate<T, Hermitian>::check(const Argument& a, const Argument& c) const {
    require(c.shape() == Shape{a.view.rows, a.view.rows}, "{}, and the product is {} x {}",
            c.described(), a.view.rows, a.view.rows);
}

template <class T, bool Hermitian>
std::tuple<TiledMatrix<T>, TiledMatrix<T>> RankUpdate<T, Hermitian>::tile(Call& call,
                                                                          const Argument& a,
                                                                          const Argument& c) const {
    if (c.distributed() || (a.on_gpu() && c.on_gpu()))
        return {detail::tiled_for_sweep<T>(call, a), detail::tiled_for_sweep<T>(call, c)};
    const Index side = side_of_tiles(call.session(), c);
    const Index depth = call.session().engine.gpu_count() > 0 ? side : Axis::all_blocks;
    return {call.tiled<T>(a, {{side, depth}}), call.tiled<T>(c, {{side, side}})};
}

#define INSTANTIATE(T) INLAY_INSTANTIATE_START(Syrk<T>) INLAY_INSTANTIATE_START(Herk<T>)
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

#define INSTANTIATE(T)                                                                      \
    template Future<> syrk(const Runtime&, Triangle, T, const ConstMatrix<T>&, T,           \
                           const Matrix<T>&);                                               \
    template Future<> herk(const Runtime&, Triangle, double, const ConstMatrix<T>&, double, \
                           const Matrix<T>&);
INLAY_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace inlay::async
