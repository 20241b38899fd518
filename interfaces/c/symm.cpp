#include "interfaces/routines/symm.hpp"

#include "interfaces/c/boundary.hpp"

namespace inlay::c_api {

extern "C" {

inlay_status inlay_symm(inlay_runtime* runtime, inlay_side side, inlay_triangle triangle,
                        inlay_scalar alpha, inlay_matrix a, inlay_matrix b, inlay_scalar beta,
                        inlay_matrix c, inlay_future** future) {
    return run(runtime, {a, b, c}, future, [&]<class T>(T) {
        return routines::Symm<T>{side_of(side), triangle_of(triangle), scalar<T>(alpha),
                                 scalar<T>(beta)};
    });
}

inlay_status inlay_hemm(inlay_runtime* runtime, inlay_side side, inlay_triangle triangle,
                        inlay_scalar alpha, inlay_matrix a, inlay_matrix b, inlay_scalar beta,
                        inlay_matrix c, inlay_future** future) {
    return run(runtime, {a, b, c}, future, [&]<class T>(T) {
        return routines::Hemm<T>{side_of(side), triangle_of(triangle), scalar<T>(alpha),
                                 scalar<T>(beta)};
    });
}

}  // extern "C"

}  // namespace inlay::c_api
