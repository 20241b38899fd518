#include "interfaces/drop_in/lapack_calls.hpp"

#include <vector>

#include "interfaces/drop_in/flags.hpp"

// Null where the host has loaded its BLAS privately. That library then reports bad arguments.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::weak, gnu::visibility("default")]] void xerbla_(const char* routine,
                                                                  const int* argument,
                                                                  std::size_t length);

namespace inlay::drop_in::lapack {
namespace {

struct Check {
    int argument;
    bool holds;
};

/// The number of the first bad argument, or 0.
int first_bad(std::initializer_list<Check> checks) {
    for (const auto& [argument, holds] : checks) {
        if (!holds) return argument;
    }
    return 0;
}

bool has_room(const Caller& caller, const Array& array) {
    const Index line = caller.layout == Layout::row_major ? array.cols : array.rows;
    return array.ld >= std::max<Index>(1, line);
}

bool refuse(const Caller& caller, std::string_view routine, int argument, int* info = nullptr) {
    if (caller.through_cblas || xerbla_ == nullptr) return false;
    std::string name = "SDCZ"[int(caller.precision)] + std::string(routine);
    name.resize(6, ' ');
    if (info != nullptr) *info = -argument;
    xerbla_(name.c_str(), &argument, name.size());
    return true;
}

bool tile(const Caller& caller, Request& request) {
    request.layout = caller.layout;
    return is_large_enough(request) && backend_is_ready() && caller.visit.tile(request);
}

/// LAPACK's pivots have 32 bits, and Inlay's have 64.
bool tile_with_pivots(const Caller& caller, Request& request, int* pivots, int* info) try {
    if (!is_large_enough(request)) return false;
    std::vector<Index> wide(std::min(request.a.rows, request.a.cols));
    if (!request.factors()) std::copy_n(pivots, wide.size(), wide.begin());
    request.pivots = wide;
    if (!tile(caller, request)) return false;
    if (request.factors()) std::copy(wide.begin(), wide.end(), pivots);
    *info = int(request.info);
    return true;
} catch (const std::bad_alloc&) {
    return false;
}

}  // namespace

bool gemm(const Caller& caller, const char* op_a, const char* op_b, int m, int n, int k,
          const void* alpha, const void* a, int lda, const void* b, int ldb, const void* beta,
          void* c, int ldc) {
    Request request{.routine = Routine::gemm,
                    .precision = caller.precision,
                    .a = array_for(op_of(op_a).value_or(Op::none), a, m, k, lda),
                    .b = array_for(op_of(op_b).value_or(Op::none), b, k, n, ldb),
                    .c = {c, m, n, ldc},
                    .alpha = alpha,
                    .beta = beta};
    const int bad = first_bad({{1, op_of(op_a).has_value()},
                               {2, op_of(op_b).has_value()},
                               {3, m >= 0},
                               {4, n >= 0},
                               {5, k >= 0},
                               {8, has_room(caller, request.a)},
                               {10, has_room(caller, request.b)},
                               {13, has_room(caller, request.c)}});
    return bad != 0 ? refuse(caller, "GEMM", bad) : tile(caller, request);
}

bool trsm(const Caller& caller, const char* side, const char* triangle, const char* op,
          const char* diagonal, int m, int n, const void* alpha, const void* a, int lda, void* b,
          int ldb) {
    const int order = side_of(side) == Side::left ? m : n;
    Request request{.routine = Routine::trsm,
                    .precision = caller.precision,
                    .a = array_for(op_of(op).value_or(Op::none), a, order, order, lda),
                    .b = {b, m, n, ldb},
                    .alpha = alpha};
    const int bad = first_bad({{1, side_of(side).has_value()},
                               {2, triangle_of(triangle).has_value()},
                               {3, op_of(op).has_value()},
                               {4, diagonal_of(diagonal).has_value()},
                               {5, m >= 0},
                               {6, n >= 0},
                               {9, has_room(caller, request.a)},
                               {11, has_room(caller, request.b)}});
    if (bad != 0) return refuse(caller, "TRSM", bad);
    request.side = *side_of(side);
    request.triangle = *triangle_of(triangle);
    request.diagonal = *diagonal_of(diagonal);
    return tile(caller, request);
}

bool getrf(const Caller& caller, int m, int n, void* a, int lda, int* pivots, int* info) {
    Request request{Routine::getrf, caller.precision, {a, m, n, lda}};
    const int bad = first_bad({{1, m >= 0}, {2, n >= 0}, {4, has_room(caller, request.a)}});
    if (bad != 0) return refuse(caller, "GETRF", bad, info);
    return tile_with_pivots(caller, request, pivots, info);
}

bool getrs(const Caller& caller, const char* op, int n, int nrhs, const void* a, int lda,
           const int* pivots, void* b, int ldb, int* info) {
    Request request{Routine::getrs,
                    caller.precision,
                    array_for(op_of(op).value_or(Op::none), a, n, n, lda),
                    {b, n, nrhs, ldb}};
    const int bad = first_bad({{1, op_of(op).has_value()},
                               {2, n >= 0},
                               {3, nrhs >= 0},
                               {5, has_room(caller, request.a)},
                               {8, has_room(caller, request.b)}});
    if (bad != 0) return refuse(caller, "GETRS", bad, info);
    return tile_with_pivots(caller, request, const_cast<int*>(pivots), info);
}

bool gesv(const Caller& caller, int n, int nrhs, void* a, int lda, int* pivots, void* b, int ldb,
          int* info) {
    Request request{Routine::gesv, caller.precision, {a, n, n, lda}, {b, n, nrhs, ldb}};
    const int bad = first_bad({{1, n >= 0},
                               {2, nrhs >= 0},
                               {4, has_room(caller, request.a)},
                               {7, has_room(caller, request.b)}});
    if (bad != 0) return refuse(caller, "GESV", bad, info);
    return tile_with_pivots(caller, request, pivots, info);
}

}  // namespace inlay::drop_in::lapack
