#include "interfaces/drop_in/execute.hpp"

#include <cstdio>
#include <numeric>

#include "inlay/routines.hpp"
#include "interfaces/operand.hpp"

namespace inlay::drop_in {
namespace {

template <class T>
Matrix<T> stored(const Request& request, const Array& array) {
    return Matrix<T>(
        {array.data, array.rows, array.cols, array.ld, request.layout, sizeof(T), array.spread});
}

template <class T>
ConstMatrix<T> with_op(const Request& request, const Array& array) {
    ConstMatrix<T> matrix = stored<T>(request, array);
    if (array.op == Op::none) return matrix;
    return array.op == Op::transpose ? matrix.transposed() : matrix.adjoint();
}

/// Returns `info`.
template <class T>
Index call_routine(const Runtime& runtime, const Request& request) {
    const auto scalar = [](const void* value) { return *static_cast<const T*>(value); };
    const Matrix<T> a = stored<T>(request, request.a);
    const Matrix<T> b = stored<T>(request, request.b);
    switch (request.routine) {
        case Routine::gemm:
            gemm(runtime, scalar(request.alpha), with_op<T>(request, request.a),
                 with_op<T>(request, request.b), scalar(request.beta),
                 stored<T>(request, request.c));
            break;
        case Routine::trsm: {
            const bool lower = (request.triangle == Triangle::lower) == (request.a.op == Op::none);
            trsm(runtime, request.side, lower ? Triangle::lower : Triangle::upper, request.diagonal,
                 scalar(request.alpha), with_op<T>(request, request.a), b);
            break;
        }
        case Routine::getrs:
            getrs(runtime, request.a.op, a, request.pivots, b);
            break;
        case Routine::getrf:
            return getrf(runtime, a, request.pivots).info;
        case Routine::gesv:
            return gesv(runtime, a, b, request.pivots).info;
    }
    return 0;
}

template <class T>
void fill_with_nan(const Runtime& runtime, const Request& request, const Array& array) {
    const detail::View view = stored<T>(request, array).untyped();
    const Shape local = stored_shape(
        view.spread ? local_shape(view, runtime.rank()) : Shape{view.rows, view.cols}, view.layout);
    for (Index line = 0; line < local.cols; ++line)
        std::fill_n(static_cast<T*>(view.data) + line * view.ld, local.rows, T(NAN));
}

/// The inputs are gone and BLAS has no status, so the outputs themselves must show the failure.
template <class T>
void mark_as_failed(const Runtime& runtime, Request& request, const char* cause) {
    std::fprintf(stderr, "inlay: error: %s; the call's results are set to NaN\n", cause);
    fill_with_nan<T>(runtime, request, request.routine == Routine::gemm ? request.c : request.b);
    if (request.factors()) {
        fill_with_nan<T>(runtime, request, request.a);
        std::iota(request.pivots.begin(), request.pivots.end(), 1);
    }
    request.info = failed_info;
}

}  // namespace

bool execute(const Runtime& runtime, Request& request) {
    return with_type(request.precision, [&]<class T>(T) {
        try {
            request.info = call_routine<T>(runtime, request);
        } catch (const Error& error) {
            if (error.fault() == Fault::invalid_argument || error.fault() == Fault::out_of_memory)
                return false;
            mark_as_failed<T>(runtime, request, error.what());
        } catch (const std::exception& error) {
            mark_as_failed<T>(runtime, request, error.what());
        }
        return true;
    });
}

}  // namespace inlay::drop_in
