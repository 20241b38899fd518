#include "interfaces/routines/qr.hpp"

#include "interfaces/c/boundary.hpp"

namespace inlay::c_api {
namespace {

template <class T>
std::span<const T> tau_of(const void* tau, Index count) {
    require(count >= 0, "there cannot be {} reflectors", count);
    require(count == 0 || tau != nullptr, "tau is null");
    return {static_cast<const T*>(tau), std::size_t(count)};
}

}  // namespace

extern "C" {

inlay_status inlay_geqrf(inlay_runtime* runtime, inlay_matrix a, void* tau, inlay_future** future) {
    return run(runtime, {a}, future,
               [&]<class T>(T) { return routines::Geqrf<T>{list_for(static_cast<T*>(tau), a)}; });
}

inlay_status inlay_ormqr(inlay_runtime* runtime, inlay_side side, inlay_op op,
                         inlay_matrix reflectors, const void* tau, int64_t count, inlay_matrix c,
                         inlay_future** future) {
    return run(runtime, {reflectors, c}, future, [&]<class T>(T) {
        return routines::Ormqr<T>{side_of(side), op_of(op), tau_of<T>(tau, count)};
    });
}

inlay_status inlay_orgqr(inlay_runtime* runtime, inlay_matrix a, const void* tau, int64_t count,
                         inlay_future** future) {
    return run(runtime, {a}, future,
               [&]<class T>(T) { return routines::Orgqr<T>{tau_of<T>(tau, count)}; });
}

inlay_status inlay_gels(inlay_runtime* runtime, inlay_op op, inlay_matrix a, inlay_matrix b,
                        int64_t* info, inlay_future** future) {
    return run(runtime, {a, b}, info, future,
               [&]<class T>(T) { return routines::Gels<T>{op_of(op)}; });
}

}  // extern "C"

}  // namespace inlay::c_api
