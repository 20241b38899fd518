#include "interfaces/routines/lu.hpp"
#include "interfaces/c/boundary.hpp"

namespace inlay::c_api {
namespace {

/// A null array is an empty one, which a routine that needs pivots refuses.
template <class Pivot>
std::span<Pivot> pivots_for(Pivot* pivots, const inlay_matrix& a) {
    return {pivots,
            std::size_t(pivots != nullptr ? std::max<Index>(0, std::min(a.rows, a.cols)) : 0)};
}

template <template <class> class Routine>
inlay_status run_lu(const inlay_runtime* runtime, Matrices matrices, Index* pivots, Index* info,
                    inlay_future** future) {
    const inlay_matrix& a = *matrices.begin();
    return in_precision(a.type, matrices, future, [&]<class T>(T) {
        Index& result = given(info, "info");
        return waiting_for(c_api::start(runtime, Routine<T>{pivots_for(pivots, a)}, matrices),
                           result);
    });
}

}  // namespace

extern "C" {

inlay_status inlay_getrf(inlay_runtime* runtime, inlay_matrix a, int64_t* pivots, int64_t* info,
                         inlay_future** future) {
    return run_lu<routines::Getrf>(runtime, {a}, pivots, info, future);
}

inlay_status inlay_getrs(inlay_runtime* runtime, inlay_op op, inlay_matrix factors,
                         const int64_t* pivots, inlay_matrix b, inlay_future** future) {
    return run(runtime, {factors, b}, future, [&]<class T>(T) {
        return routines::Getrs<T>{op_of(op), pivots_for(pivots, factors)};
    });
}

inlay_status inlay_gesv(inlay_runtime* runtime, inlay_matrix a, inlay_matrix b, int64_t* pivots,
                        int64_t* info, inlay_future** future) {
    return run_lu<routines::Gesv>(runtime, {a, b}, pivots, info, future);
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

inlay_status inlay_factor(inlay_runtime* runtime, inlay_matrix a, int64_t* info,
                          inlay_factorization** factorization) {
    const auto factor = [&]<class T>(T) {
        Index& result = given(info, "info");
        const auto factors = std::make_shared<Factorization<T>>(runtime_of(runtime), matrix<T>(a));
        result = factors->status().info;
        *factorization = new inlay_factorization{[factors](const inlay_matrix& b, Op op) {
            return factors->solve_async(matrix<T>(b), op);
        }};
    };
    return guarded([&] {
        converting({a}, [&] {
            given(factorization, "the place for the factorization") = nullptr;
            with_scalar(a.type, factor);
        });
    });
}

inlay_status inlay_solve(const inlay_factorization* factorization, inlay_op op, inlay_matrix b,
                         inlay_future** future) {
    return call({b}, future, [&] {
        return waiting_for(given(factorization, "the factorization").solve(b, op_of(op)));
    });
}

void inlay_free_factorization(inlay_factorization* factorization) {
    delete factorization;
}

}  // extern "C"

}  // namespace inlay::c_api
