#include "interfaces/routines/qr.hpp"

#include "interfaces/call/lists.hpp"
#include "interfaces/call/start.hpp"

namespace inlay::routines {
namespace {

constexpr const char* taus = "entries of tau";

template <class T>
void require_reflectors(std::span<const T> tau, const Argument& a) {
    require(std::ssize(tau) <= std::min(a.view.rows, a.view.cols),
            "{}, so it cannot hold {} reflectors", a.described(), tau.size());
    detail::require_on_host(taus, tau);
}

}  // namespace

template <class T>
void Geqrf<T>::check(const Argument& a) const {
    require_one_for_each_step(taus, tau, a);
    const std::span<T> written = tau.first(std::min(a.view.rows, a.view.cols));
    require(!detail::AddressRange::of(written).overlaps(a.addresses()),
            "tau is written, and overlaps A");
}

template <class T>
std::tuple<TiledMatrix<T>> Geqrf<T>::tile(Call& call, const Argument& a) const {
    prepare_for_qr(call, a);
    write_list(call, tau, a);
    return call.tiled<T>(a, tiling_for_qr(call, a));
}

template <class T>
void Ormqr<T>::check(const Argument& a, const Argument& c) const {
    require(a.view.rows == (side == Side::left ? c.view.rows : c.view.cols),
            "{}, so Q has that many rows, and does not fit where {}", a.described(), c.described());
    require_reflectors(tau, a);
}

template <class T>
std::tuple<TiledMatrix<T>, TiledMatrix<T>> Ormqr<T>::tile(Call& call, const Argument& a,
                                                          Argument c) const {
    prepare_for_qr(call, a);
    read_list(call, "tau", tau);
    detail::Tiling of_a = tiling_for_qr(call, a);
    of_a.insist = false;
    const TiledMatrix<T> reflectors = call.tiled<T>(a, of_a);
    if (side == Side::right) c.transpose();
    const TiledMatrix<T> left = call.tiled<T>(c, tiling_beside(call, c, of_a));
    return {reflectors, side == Side::right ? left.transposed() : left};
}

template <class T>
void Orgqr<T>::check(const Argument& a) const {
    require(a.view.rows >= a.view.cols, "{}, and Q has no more columns than rows", a.described());
    require_reflectors(tau, a);
}

template <class T>
std::tuple<TiledMatrix<T>> Orgqr<T>::tile(Call& call, const Argument& a) const {
    prepare_for_qr(call, a);
    read_list(call, "tau", tau);
    return call.tiled<T>(a, tiling_for_qr(call, a));
}

template <class T>
void Gels<T>::check(const Argument& a, const Argument& b) const {
    const Index longer = std::max(a.view.rows, a.view.cols);
    require(b.view.rows == longer, "{} and {}: B must have {} rows, to hold the solution too",
            a.described(), b.described(), longer);
}

template <class T>
std::tuple<TiledMatrix<T>, TiledMatrix<T>> Gels<T>::tile(Call& call, Argument a,
                                                         const Argument& b) const {
    const bool wide = a.view.rows < a.view.cols;
    if (wide) a.transpose();
    const auto [tall] = Geqrf<T>{}.tile(call, a);
    return {wide ? tall.transposed() : tall,
            call.tiled<T>(b, tiling_beside(call, b, tiling_for_qr(call, a)))};
}

#define INSTANTIATE(T)                \
    INLAY_INSTANTIATE_START(Geqrf<T>) \
    INLAY_INSTANTIATE_START(Ormqr<T>) \
    INLAY_INSTANTIATE_START(Orgqr<T>) \
    INLAY_INSTANTIATE_START(Gels<T>)
INLAY_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace inlay::routines

namespace inlay::async {

template <Scalar T>
Future<> geqrf(const Runtime& runtime, const Matrix<T>& a, Tau<T> tau) {
    return routines::start(runtime, routines::Geqrf<T>{tau}, {a.untyped()});
}

template <Scalar T>
Future<> ormqr(const Runtime& runtime, Side side, Op op, const ConstMatrix<T>& reflectors,
               Tau<const T> tau, const Matrix<T>& c) {
    return routines::start(runtime, routines::Ormqr<T>{side, op, tau},
                           {reflectors.untyped(), c.untyped()});
}

template <Scalar T>
Future<> orgqr(const Runtime& runtime, const Matrix<T>& a, Tau<const T> tau) {
    return routines::start(runtime, routines::Orgqr<T>{tau}, {a.untyped()});
}

template <Scalar T>
Future<SolveStatus> gels(const Runtime& runtime, const Matrix<T>& a, const Matrix<T>& b, Op op) {
    return routines::start(runtime, routines::Gels<T>{op}, {a.untyped(), b.untyped()});
}

#define INSTANTIATE(T)                                                                     \
    template Future<> geqrf(const Runtime&, const Matrix<T>&, Tau<T>);                     \
    template Future<> ormqr(const Runtime&, Side, Op, const ConstMatrix<T>&, Tau<const T>, \
                            const Matrix<T>&);                                             \
    template Future<> orgqr(const Runtime&, const Matrix<T>&, Tau<const T>);               \
    template Future<SolveStatus> gels(const Runtime&, const Matrix<T>&, const Matrix<T>&, Op);
INLAY_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace inlay::async
