#include "interfaces/routines/cholesky.hpp"

#include "interfaces/c/boundary.hpp"

namespace inlay::c_api {

extern "C" {

inlay_status inlay_potrf(inlay_runtime* runtime, inlay_triangle triangle, inlay_matrix a,
                         int64_t* info, inlay_future** future) {
    return run(runtime, {a}, info, future,
               [&]<class T>(T) { return routines::Potrf<T>{triangle_of(triangle)}; });
}

inlay_status inlay_potrs(inlay_runtime* runtime, inlay_triangle triangle, inlay_matrix factor,
                         inlay_matrix b, inlay_future** future) {
    return run(runtime, {factor, b}, future,
               [&]<class T>(T) { return routines::Potrs<T>{triangle_of(triangle)}; });
}

inlay_status inlay_posv(inlay_runtime* runtime, inlay_triangle triangle, inlay_matrix a,
                        inlay_matrix b, int64_t* info, inlay_future** future) {
    return run(runtime, {a, b}, info, future,
               [&]<class T>(T) { return routines::Posv<T>{triangle_of(triangle)}; });
}

}  // extern "C"

}  // namespace inlay::c_api
