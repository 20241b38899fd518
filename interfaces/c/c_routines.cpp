// The C interface to the routines.

#include "interfaces/c/boundary.hpp"

namespace inlay::c_api {
namespace {

template <class Start>
inlay_status with_product(const inlay_type& in, const inlay_type& out, Matrices matrices,
                          inlay_future** future, Start start) {
    return call(matrices, future, [&] {
        return with_entry(in, [&]<class In>(In entry) {
            const bool same = option(out, INLAY_BFLOAT16, "inlay_type") == in;
            return waiting_for(same ? start(entry, entry) : start(entry, Compute<In>{}));
        });
    });
}

/// `start` gets both matrices, typed.
template <class Start>
inlay_status with_conversion(const inlay_matrix& a, const inlay_matrix& b, inlay_future** future,
                             Start start) {
    return call({a, b}, future, [&] {
        return with_entry(a.type, [&]<class From>(From) {
            return with_entry(b.type, [&]<class To>(To) -> Wait {
                if constexpr (ConversionOf<To, From>)
                    return waiting_for(start(matrix<From>(a), matrix<To>(b)));
                fail(Fault::invalid_argument, "real and complex entries do not convert");
            });
        });
    });
}

template <class Start>
inlay_status in_precision(const inlay_type& type, Matrices matrices, inlay_future** future,
                          Start start) {
    return call(matrices, future, [&] { return with_scalar(type, start); });
}

Math math_of(const inlay_math& math) {
    return option(math, Math::tf32, "inlay_math");
}

template <class T>
Batch<Matrix<T>> batch_of(const inlay_batch& items) {
    require(items.count >= 0, "a batch cannot have {} items", items.count);
    auto all = batch(matrix<T>(items.first), items.count, items.stride);
    if (items.pointers != nullptr)
        all.pointers.assign(items.pointers, items.pointers + items.count);
    return all;
}

/// A null array is an empty one, which a routine that needs pivots refuses.
template <class Pivot>
std::span<Pivot> pivots_for(Pivot* pivots, const inlay_matrix& a) {
    return {pivots,
            std::size_t(pivots != nullptr ? std::max<Index>(0, std::min(a.rows, a.cols)) : 0)};
}

inlay_status fill_with(inlay_runtime* runtime, const inlay_matrix& a, Random random,
                       inlay_future** future) {
    return call({a}, future, [&] {
        return with_entry(a.type, [&]<class T>(T) {
            return waiting_for(async::fill_random(runtime_of(runtime), matrix<T>(a), random));
        });
    });
}

Range range_from(Index first, Index count) {
    Index end = 0;
    require(!__builtin_add_overflow(first, count, &end), "a slice cannot start at {}", first);
    return {first, end};
}

template <class T, class Int>
Future<> slice_with(const Runtime& runtime, const inlay_csr& a, Index first_row, Index first_col,
                    const Matrix<T>& b) {
    const Csr<T, Int> typed{a.rows,
                            a.cols,
                            a.entries,
                            static_cast<const Int*>(a.row_starts),
                            static_cast<const Int*>(a.col_indices),
                            static_cast<const T*>(a.values)};
    return async::slice(runtime, typed, range_from(first_row, b.rows()),
                        range_from(first_col, b.cols()), b);
}

}  // namespace

extern "C" {

inlay_status inlay_gemm(inlay_runtime* runtime, inlay_scalar alpha, inlay_matrix a, inlay_matrix b,
                        inlay_scalar beta, inlay_matrix c, inlay_math math, inlay_future** future) {
    return with_product(a.type, c.type, {a, b, c}, future, [&]<class In, class Out>(In, Out) {
        return async::gemm(runtime_of(runtime), scalar<Out>(alpha), matrix<In>(a), matrix<In>(b),
                           scalar<Out>(beta), matrix<Out>(c), math_of(math));
    });
}

inlay_status inlay_gemm_broadcast(inlay_runtime* runtime, inlay_scalar alpha, inlay_matrix a,
                                  inlay_matrix b, inlay_scalar beta, inlay_matrix c, inlay_matrix y,
                                  inlay_math math, inlay_future** future) {
    return with_product(a.type, y.type, {a, b, c, y}, future, [&]<class In, class Out>(In, Out) {
        return async::gemm(runtime_of(runtime), scalar<Out>(alpha), matrix<In>(a), matrix<In>(b),
                           scalar<Out>(beta), matrix<Out>(c), matrix<Out>(y), math_of(math));
    });
}

inlay_status inlay_gemm_batched(inlay_runtime* runtime, inlay_scalar alpha, inlay_batch a,
                                inlay_batch b, inlay_scalar beta, inlay_batch c, inlay_math math,
                                inlay_future** future) {
    return with_product(a.first.type, c.first.type, {}, future, [&]<class In, class Out>(In, Out) {
        return async::gemm(runtime_of(runtime), scalar<Out>(alpha), batch_of<In>(a),
                           batch_of<In>(b), scalar<Out>(beta), batch_of<Out>(c), math_of(math));
    });
}

inlay_status inlay_trsm(inlay_runtime* runtime, inlay_side side, inlay_triangle triangle,
                        inlay_diagonal diagonal, inlay_scalar alpha, inlay_matrix a, inlay_matrix b,
                        inlay_future** future) {
    return in_precision(a.type, {a, b}, future, [&]<class T>(T) {
        return waiting_for(async::trsm(runtime_of(runtime), option(side, Side::right, "inlay_side"),
                                       option(triangle, Triangle::upper, "inlay_triangle"),
                                       option(diagonal, Diagonal::unit, "inlay_diagonal"),
                                       scalar<T>(alpha), matrix<T>(a), matrix<T>(b)));
    });
}

inlay_status inlay_getrf(inlay_runtime* runtime, inlay_matrix a, int64_t* pivots, int64_t* info,
                         inlay_future** future) {
    return in_precision(a.type, {a}, future, [&]<class T>(T) {
        Index& result = given(info, "info");
        return waiting_for(async::getrf(runtime_of(runtime), matrix<T>(a), pivots_for(pivots, a)),
                           result);
    });
}

inlay_status inlay_getrs(inlay_runtime* runtime, inlay_op op, inlay_matrix factors,
                         const int64_t* pivots, inlay_matrix b, inlay_future** future) {
    return in_precision(factors.type, {factors, b}, future, [&]<class T>(T) {
        return waiting_for(async::getrs(runtime_of(runtime), option(op, Op::adjoint, "inlay_op"),
                                        matrix<T>(factors), pivots_for(pivots, factors),
                                        matrix<T>(b)));
    });
}

inlay_status inlay_gesv(inlay_runtime* runtime, inlay_matrix a, inlay_matrix b, int64_t* pivots,
                        int64_t* info, inlay_future** future) {
    return in_precision(a.type, {a, b}, future, [&]<class T>(T) {
        Index& result = given(info, "info");
        return waiting_for(
            async::gesv(runtime_of(runtime), matrix<T>(a), matrix<T>(b), pivots_for(pivots, a)),
            result);
    });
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

inlay_status inlay_copy(inlay_runtime* runtime, inlay_matrix a, inlay_matrix b,
                        inlay_future** future) {
    return with_conversion(a, b, future, [&](const auto& from, const auto& to) {
        return async::copy(runtime_of(runtime), from, to);
    });
}

inlay_status inlay_expand(inlay_runtime* runtime, inlay_matrix a, inlay_matrix b,
                          inlay_future** future) {
    return with_conversion(a, b, future, [&](const auto& from, const auto& to) {
        return async::expand(runtime_of(runtime), from, to);
    });
}

inlay_status inlay_scatter(inlay_runtime* runtime, inlay_matrix local, int root,
                           inlay_matrix distributed, inlay_future** future) {
    return with_conversion(local, distributed, future, [&](const auto& from, const auto& to) {
        return async::scatter(runtime_of(runtime), from, root, to);
    });
}

inlay_status inlay_gather(inlay_runtime* runtime, inlay_matrix distributed, int root,
                          inlay_matrix local, inlay_future** future) {
    return with_conversion(distributed, local, future, [&](const auto& from, const auto& to) {
        return async::gather(runtime_of(runtime), from, root, to);
    });
}

inlay_status inlay_norm(inlay_runtime* runtime, inlay_norm_kind kind, inlay_matrix a, double* norm,
                        inlay_future** future) {
    return in_precision(a.type, {a}, future, [&]<class T>(T) {
        double& result = given(norm, "norm");
        return waiting_for(
            async::norm(runtime_of(runtime), option(kind, Norm::frobenius, "inlay_norm_kind"),
                        matrix<T>(a)),
            result);
    });
}

inlay_status inlay_fill(inlay_runtime* runtime, inlay_matrix a,
                        inlay_scalar (*entry)(int64_t row, int64_t col, void* context),
                        void* context, inlay_future** future) {
    return call({a}, future, [&] {
        require(entry != nullptr, "the function for the entries is null");
        return with_entry(a.type, [&]<class T>(T) {
            return waiting_for(async::fill(runtime_of(runtime), matrix<T>(a),
                                           [entry, context](Index row, Index col) {
                                               return entry_from<T>(entry(row, col, context));
                                           }));
        });
    });
}

inlay_status inlay_fill_uniform(inlay_runtime* runtime, inlay_matrix a, uint64_t seed, double low,
                                double high, inlay_future** future) {
    return fill_with(runtime, a, Random::uniform(seed, low, high), future);
}

inlay_status inlay_fill_normal(inlay_runtime* runtime, inlay_matrix a, uint64_t seed, double mean,
                               double deviation, inlay_future** future) {
    return fill_with(runtime, a, Random::normal(seed, mean, deviation), future);
}

inlay_status inlay_slice(inlay_runtime* runtime, inlay_csr a, int64_t first_row, int64_t first_col,
                         inlay_matrix b, inlay_future** future) {
    return in_precision(a.type, {b}, future, [&]<class T>(T) {
        require(a.index_bytes == 4 || a.index_bytes == 8, "an index cannot have {} bytes",
                a.index_bytes);
        const auto typed =
            a.index_bytes == 4 ? slice_with<T, std::int32_t> : slice_with<T, std::int64_t>;
        return waiting_for(typed(runtime_of(runtime), a, first_row, first_col, matrix<T>(b)));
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
        return waiting_for(given(factorization, "the factorization")
                               .solve(b, option(op, Op::adjoint, "inlay_op")));
    });
}

void inlay_free_factorization(inlay_factorization* factorization) {
    delete factorization;
}

}  // extern "C"

}  // namespace inlay::c_api
