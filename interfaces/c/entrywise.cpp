#include "interfaces/c/boundary.hpp"

namespace inlay::c_api {
namespace {

inlay_status fill_with(inlay_runtime* runtime, const inlay_matrix& a, Random random,
                       inlay_future** future) {
    return call(is_collective({a}), future, [&] {
        return with_entry(a.type, [&]<class T>(T) {
            return waiting_for(
                async::fill_random(runtime_of(runtime, future), matrix<T>(a), random));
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

inlay_status inlay_norm(inlay_runtime* runtime, inlay_norm_kind kind, inlay_matrix a, double* norm,
                        inlay_future** future) {
    return in_precision(a.type, {a}, future, [&]<class T>(T) {
        double& result = given(norm, "norm");
        return waiting_for(async::norm(runtime_of(runtime, future), option_of(kind), matrix<T>(a)),
                           result);
    });
}

inlay_status inlay_fill(inlay_runtime* runtime, inlay_matrix a,
                        inlay_scalar (*entry)(int64_t row, int64_t col, void* context),
                        void* context, inlay_future** future) {
    return call(is_collective({a}), future, [&] {
        require(entry != nullptr, "the function for the entries is null");
        return with_entry(a.type, [&]<class T>(T) {
            return waiting_for(async::fill(runtime_of(runtime, future), matrix<T>(a),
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
        return waiting_for(
            typed(runtime_of(runtime, future), a, first_row, first_col, matrix<T>(b)));
    });
}

}  // extern "C"

}  // namespace inlay::c_api
