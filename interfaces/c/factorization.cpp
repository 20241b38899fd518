#include "interfaces/c/boundary.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
struct inlay_factorization {
    bool distributed;
    std::function<inlay::c_api::Wait(const inlay_matrix&, inlay::Op, bool blocking)> solve;
    std::function<double()> rcond;
    std::function<std::pair<inlay_scalar, double>()> log_det;
    std::function<inlay::Inertia()> inertia;
};

namespace inlay::c_api {
namespace {

template <class Factors>
Inertia inertia_of(const Factors& factors) {
    if constexpr (requires { factors.inertia(); }) return factors.inertia();
    fail(Fault::invalid_argument,
         "only inlay_factor_hermitian and inlay_factor_symmetric find the inertia");
}

/// `factor` gets A as a Matrix, and returns a shared pointer to its factorization.
template <class Factor>
inlay_status make_factorization(const inlay_matrix& a, Index* info,
                                inlay_factorization** factorization, Factor factor) {
    const auto make = [&]<class T>(T) {
        Index& result = given(info, "info");
        const auto factors = factor(matrix<T>(a));
        result = factors->status().info;
        *factorization = new inlay_factorization{
            is_collective({a}),
            [factors](const inlay_matrix& b, Op op, bool blocking) -> Wait {
                if (!blocking) return waiting_for(factors->solve_async(matrix<T>(b), op));
                factors->solve(matrix<T>(b), op);
                return [] {};
            },
            [factors] { return factors->rcond(); },
            [factors] {
                const LogDet<T> found = factors->log_det();
                return std::pair{inlay_scalar{std::real(found.sign), std::imag(found.sign)},
                                 found.logarithm};
            },
            [factors] { return inertia_of(*factors); }};
    };
    return guarded([&] {
        detail::or_refuse(is_collective({a}), [&] {
            given(factorization, "the place for the factorization") = nullptr;
            with_scalar(a.type, make);
        });
    });
}

inlay_status make_ldl(inlay_runtime* runtime, inlay_triangle triangle, const inlay_matrix& a,
                      Symmetry symmetry, Index* info, inlay_factorization** factorization) {
    return make_factorization(a, info, factorization, [&]<class T>(const Matrix<T>& matrix) {
        return std::make_shared<LdlFactorization<T>>(runtime_of(runtime), option_of(triangle),
                                                     matrix, symmetry);
    });
}

bool is_distributed(const inlay_factorization* factorization) {
    return factorization != nullptr && factorization->distributed;
}

/// A C function that asks a factorization for numbers.
template <class Ask>
inlay_status ask(const inlay_factorization* factorization, Ask question) {
    return guarded([&] {
        detail::or_refuse(is_distributed(factorization),
                          [&] { question(given(factorization, "the factorization")); });
    });
}

}  // namespace

extern "C" {

inlay_status inlay_factor(inlay_runtime* runtime, inlay_matrix a, int64_t* info,
                          inlay_factorization** factorization) {
    return make_factorization(a, info, factorization, [&]<class T>(const Matrix<T>& matrix) {
        return std::make_shared<Factorization<T>>(runtime_of(runtime), matrix);
    });
}

inlay_status inlay_factor_cholesky(inlay_runtime* runtime, inlay_triangle triangle, inlay_matrix a,
                                   int64_t* info, inlay_factorization** factorization) {
    return make_factorization(a, info, factorization, [&]<class T>(const Matrix<T>& matrix) {
        return std::make_shared<CholeskyFactorization<T>>(runtime_of(runtime), option_of(triangle),
                                                          matrix);
    });
}

inlay_status inlay_factor_hermitian(inlay_runtime* runtime, inlay_triangle triangle, inlay_matrix a,
                                    int64_t* info, inlay_factorization** factorization) {
    return make_ldl(runtime, triangle, a, Symmetry::hermitian, info, factorization);
}

inlay_status inlay_factor_symmetric(inlay_runtime* runtime, inlay_triangle triangle, inlay_matrix a,
                                    int64_t* info, inlay_factorization** factorization) {
    return make_ldl(runtime, triangle, a, Symmetry::symmetric, info, factorization);
}

inlay_status inlay_solve(const inlay_factorization* factorization, inlay_op op, inlay_matrix b,
                         inlay_future** future) {
    return call(is_distributed(factorization) || is_collective({b}), future, [&] {
        return given(factorization, "the factorization").solve(b, option_of(op), future == nullptr);
    });
}

inlay_status inlay_rcond(const inlay_factorization* factorization, double* rcond) {
    return ask(factorization, [&](const inlay_factorization& kept) {
        double& result = given(rcond, "rcond");
        result = kept.rcond();
    });
}

inlay_status inlay_log_det(const inlay_factorization* factorization, inlay_scalar* sign,
                           double* logarithm) {
    return ask(factorization, [&](const inlay_factorization& kept) {
        auto results = std::tie(given(sign, "the sign"), given(logarithm, "the logarithm"));
        results = kept.log_det();
    });
}

inlay_status inlay_inertia(const inlay_factorization* factorization, int64_t* positive,
                           int64_t* negative, int64_t* zero) {
    return ask(factorization, [&](const inlay_factorization& kept) {
        auto results =
            std::tie(given(positive, "positive"), given(negative, "negative"), given(zero, "zero"));
        const Inertia found = kept.inertia();
        results = std::tie(found.positive, found.negative, found.zero);
    });
}

void inlay_free_factorization(inlay_factorization* factorization) {
    delete factorization;
}

}  // extern "C"

}  // namespace inlay::c_api
