#include "interfaces/routines/trsm.hpp"
#include "interfaces/c/boundary.hpp"

namespace inlay::c_api {

extern "C" {

inlay_status inlay_trsm(inlay_runtime* runtime, inlay_side side, inlay_triangle triangle,
                        inlay_diagonal diagonal, inlay_scalar alpha, inlay_matrix a, inlay_matrix b,
                        inlay_future** future) {
    return run(runtime, {a, b}, future, [&]<class T>(T) {
        return routines::Trsm<T>{side_of(side), triangle_of(triangle), diagonal_of(diagonal),
                                 scalar<T>(alpha)};
    });
}

inlay_status inlay_trmm(inlay_runtime* runtime, inlay_side side, inlay_triangle triangle,
                        inlay_diagonal diagonal, inlay_scalar alpha, inlay_matrix a, inlay_matrix b,
                        inlay_future** future) {
    return run(runtime, {a, b}, future, [&]<class T>(T) {
        return routines::Trmm<T>{side_of(side), triangle_of(triangle), diagonal_of(diagonal),
                                 scalar<T>(alpha)};
    });
}

}  // extern "C"

}  // namespace inlay::c_api
