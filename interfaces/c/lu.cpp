#include "interfaces/routines/lu.hpp"
#include "interfaces/c/boundary.hpp"

namespace inlay::c_api {

extern "C" {

inlay_status inlay_getrf(inlay_runtime* runtime, inlay_matrix a, int64_t* pivots, int64_t* info,
                         inlay_future** future) {
    return run(runtime, {a}, info, future,
               [&]<class T>(T) { return routines::Getrf<T>{list_for(pivots, a)}; });
}

inlay_status inlay_getrs(inlay_runtime* runtime, inlay_op op, inlay_matrix factors,
                         const int64_t* pivots, inlay_matrix b, inlay_future** future) {
    return run(runtime, {factors, b}, future, [&]<class T>(T) {
        return routines::Getrs<T>{op_of(op), list_for(pivots, factors)};
    });
}

inlay_status inlay_gesv(inlay_runtime* runtime, inlay_matrix a, inlay_matrix b, int64_t* pivots,
                        int64_t* info, inlay_future** future) {
    return run(runtime, {a, b}, info, future,
               [&]<class T>(T) { return routines::Gesv<T>{list_for(pivots, a)}; });
}

inlay_status inlay_laswp(inlay_runtime* runtime, inlay_matrix a, const int64_t* pivots,
                         int64_t count, int64_t first, int backwards, inlay_future** future) {
    return in_precision(a.type, {a}, future, [&]<class T>(T) {
        require(count >= 0, "there cannot be {} swaps", count);
        require(count == 0 || pivots != nullptr, "the pivots are null");
        return waiting_for(async::laswp(runtime_of(runtime), matrix<T>(a),
                                        {pivots, std::size_t(count)}, first, backwards != 0));
    });
}

}  // extern "C"

}  // namespace inlay::c_api
