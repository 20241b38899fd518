#include "interfaces/routines/syrk.hpp"

#include "interfaces/c/boundary.hpp"

namespace inlay::c_api {

extern "C" {

inlay_status inlay_syrk(inlay_runtime* runtime, inlay_triangle triangle, inlay_scalar alpha,
                        inlay_matrix a, inlay_scalar beta, inlay_matrix c, inlay_future** future) {
    return run(runtime, {a, c}, future, [&]<class T>(T) {
        return routines::Syrk<T>{triangle_of(triangle), scalar<T>(alpha), scalar<T>(beta)};
    });
}

inlay_status inlay_herk(inlay_runtime* runtime, inlay_triangle triangle, double alpha,
                        inlay_matrix a, double beta, inlay_matrix c, inlay_future** future) {
    return run(runtime, {a, c}, future, [&]<class T>(T) {
        return routines::Herk<T>{triangle_of(triangle), Real<T>(alpha), Real<T>(beta)};
    });
}

inlay_status inlay_syr2k(inlay_runtime* runtime, inlay_triangle triangle, inlay_scalar alpha,
                         inlay_matrix a, inlay_matrix b, inlay_scalar beta, inlay_matrix c,
                         inlay_future** future) {
    return run(runtime, {a, b, c}, future, [&]<class T>(T) {
        return routines::Syr2k<T>{triangle_of(triangle), scalar<T>(alpha), scalar<T>(beta)};
    });
}

inlay_status inlay_her2k(inlay_runtime* runtime, inlay_triangle triangle, inlay_scalar alpha,
                         inlay_matrix a, inlay_matrix b, double beta, inlay_matrix c,
                         inlay_future** future) {
    return run(runtime, {a, b, c}, future, [&]<class T>(T) {
        return routines::Her2k<T>{triangle_of(triangle), scalar<T>(alpha), Real<T>(beta)};
    });
}

}  // extern "C"

}  // namespace inlay::c_api
