#include "interfaces/routines/gemm.hpp"
#include "interfaces/c/boundary.hpp"

namespace inlay::c_api {
namespace {

template <class Start>
inlay_status with_product(const inlay_type& in, const inlay_type& out, Matrices matrices,
                          inlay_future** future, Start start) {
    return call(is_collective(matrices), future, [&] {
        return with_entry(in, [&]<class In>(In entry) {
            const bool same = option<inlay_type>(out, "inlay_type") == in;
            return waiting_for(same ? start(entry, entry) : start(entry, Compute<In>{}));
        });
    });
}

}  // namespace

extern "C" {

inlay_status inlay_gemm(inlay_runtime* runtime, inlay_scalar alpha, inlay_matrix a, inlay_matrix b,
                        inlay_scalar beta, inlay_matrix c, inlay_math math, inlay_future** future) {
    return with_product(a.type, c.type, {a, b, c}, future, [&]<class In, class Out>(In, Out) {
        const routines::Gemm<In, Out> gemm{scalar<Out>(alpha), scalar<Out>(beta), option_of(math)};
        return c_api::start(runtime_of(runtime, future), gemm, {a, b, c});
    });
}

inlay_status inlay_gemm_broadcast(inlay_runtime* runtime, inlay_scalar alpha, inlay_matrix a,
                                  inlay_matrix b, inlay_scalar beta, inlay_matrix c, inlay_matrix y,
                                  inlay_math math, inlay_future** future) {
    return with_product(a.type, y.type, {a, b, c, y}, future, [&]<class In, class Out>(In, Out) {
        return async::gemm(runtime_of(runtime, future), scalar<Out>(alpha), matrix<In>(a),
                           matrix<In>(b), scalar<Out>(beta), matrix<Out>(c), matrix<Out>(y),
                           option_of(math));
    });
}

inlay_status inlay_gemm_batched(inlay_runtime* runtime, inlay_scalar alpha, inlay_batch a,
                                inlay_batch b, inlay_scalar beta, inlay_batch c, inlay_math math,
                                inlay_future** future) {
    return with_product(a.first.type, c.first.type, {}, future, [&]<class In, class Out>(In, Out) {
        return detail::gemm_batched<In, Out>(runtime_of(runtime, future), scalar<Out>(alpha),
                                             batch_of<In>(a), batch_of<In>(b), scalar<Out>(beta),
                                             batch_of<Out>(c), option_of(math));
    });
}

}  // extern "C"

}  // namespace inlay::c_api
