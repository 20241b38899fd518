#include "interfaces/routines/inverse.hpp"

#include "interfaces/c/boundary.hpp"

namespace inlay::c_api {

extern "C" {

inlay_status inlay_trtri(inlay_runtime* runtime, inlay_triangle triangle, inlay_diagonal diagonal,
                         inlay_matrix a, int64_t* info, inlay_future** future) {
    return run(runtime, {a}, info, future, [&]<class T>(T) {
        return routines::Trtri<T>{triangle_of(triangle), diagonal_of(diagonal)};
    });
}

inlay_status inlay_potri(inlay_runtime* runtime, inlay_triangle triangle, inlay_matrix factor,
                         int64_t* info, inlay_future** future) {
    return run(runtime, {factor}, info, future,
               [&]<class T>(T) { return routines::Potri<T>{triangle_of(triangle)}; });
}

inlay_status inlay_getri(inlay_runtime* runtime, inlay_matrix factors, const int64_t* pivots,
                         int64_t* info, inlay_future** future) {
    return run(runtime, {factors}, info, future,
               [&]<class T>(T) { return routines::Getri<T>{list_for(pivots, factors)}; });
}

}  // extern "C"

}  // namespace inlay::c_api
