// What a factorization tells of its matrix.

#include "inlay/factorization.hpp"

#include "algorithms/common/diagonal.hpp"
#include "interfaces/call/start.hpp"
#include "interfaces/routines/cholesky.hpp"
#include "interfaces/routines/condition.hpp"
#include "interfaces/routines/lu.hpp"

namespace inlay {
namespace routines {
namespace {

template <class T>
struct TakeOneNorm {
    using Result = detail::OneNorm;
    static constexpr const char* name = "norm";
    static constexpr Roles operands{input<T>("A")};

    bool hermitian;
    Triangle triangle;
    static constexpr std::tuple parameters{agreed("hermitian", &TakeOneNorm::hermitian),
                                           agreed("triangle", &TakeOneNorm::triangle)};

    void check(const MatrixInfo& a) const {
        if (hermitian) require_square(a);
    }
    static constexpr auto plan = plan_sweep;
    auto submit(Graph& graph, const TiledMatrix<T>& a) const {
        return [found = one_norm(graph, a, hermitian ? std::optional(triangle) : std::nullopt)] {
            return found;
        };
    }
};

/// Getrf or Potrf, after the norm. In one call they share A's tiles, so A goes to a GPU only once.
template <class T, class Factor>
struct MeasureAndFactor : Factor {
    using Result = detail::Measured<typename Factor::Result>;

    bool keeps = true;  ///< Tells it from the plain routine, should another rank call that.
    static constexpr auto parameters = std::tuple_cat(
        Factor::parameters,
        std::tuple(agreed("keeps", &MeasureAndFactor::keeps, "keeping the factors")));

    auto submit(Graph& graph, const TiledMatrix<T>& a, PanelWidth width) const {
        std::optional<Triangle> hermitian;
        if constexpr (requires { this->triangle; }) hermitian = this->triangle;
        const detail::OneNorm of_matrix = one_norm(graph, a, hermitian);
        return [of_matrix, status = Factor::submit(graph, a, width)] {
            return Result{status(), of_matrix};
        };
    }
};

template <class T>
struct DiagonalProduct {
    using Result = LogDet<T>;
    static constexpr const char* name = "log_det";
    static constexpr Roles operands{input<T>("A")};
    static constexpr std::tuple<> parameters{};

    static void check(const MatrixInfo& a) { require_square(a); }
    static constexpr auto plan = plan_sweep;
    auto submit(Graph& graph, const TiledMatrix<T>& a) const {
        return [diagonal = diagonal_of(graph, a)] {
            Wide<T> sign = 1;
            double logarithm = 0;
            for (const Wide<T> entry : diagonal) {
                if (entry == 0.0) return LogDet<T>{0, -HUGE_VAL};
                // A complex number's modulus may overflow, or lose digits as a subnormal number.
                const double larger =
                    std::max(std::abs(std::real(entry)), std::abs(std::imag(entry)));
                const Wide<T> near_one = std::isinf(larger) ? entry : entry / larger;
                sign *= near_one / std::abs(near_one);
                logarithm += std::log(larger) + std::log(std::abs(near_one));
            }
            return LogDet<T>{T(sign / std::abs(sign)), logarithm};
        };
    }
};

}  // namespace
}  // namespace routines

namespace detail {

Op checked(Op op) {
    return enumerator<Op>(int(op));
}

template <Scalar T>
OneNorm one_norm(const Runtime& runtime, const ConstMatrix<T>& a,
                 std::optional<Triangle> hermitian) {
    const routines::TakeOneNorm<T> routine{hermitian.has_value(),
                                           hermitian.value_or(Triangle::lower)};
    return routines::start(runtime, routine, {a.untyped()}).get();
}

template <Scalar T>
Future<Measured<LuStatus>> measure_and_factor(const Runtime& runtime, const Matrix<T>& a,
                                              std::span<Index> pivots) {
    return routines::start(runtime, routines::MeasureAndFactor<T, routines::Getrf<T>>{{pivots}},
                           {a.untyped()});
}

template <Scalar T>
Future<Measured<CholeskyStatus>> measure_and_factor(const Runtime& runtime, const Matrix<T>& a,
                                                    Triangle triangle) {
    return routines::start(runtime, routines::MeasureAndFactor<T, routines::Potrf<T>>{{triangle}},
                           {a.untyped()});
}

template <Scalar T>
double rcond(const Runtime& runtime, const ConstMatrix<T>& factors,
             std::optional<Triangle> cholesky, OneNorm of_matrix) {
    const auto estimate = [&](const auto& routine) {
        return of_matrix.true_rcond(routines::start(runtime, routine, {factors.untyped()}).get());
    };
    return cholesky ? estimate(routines::Pocon<T>{*cholesky, of_matrix.value})
                    : estimate(routines::Gecon<T>{Norm::one, of_matrix.value});
}

template <Scalar T>
LogDet<T> product_of_diagonal(const Runtime& runtime, const ConstMatrix<T>& factors) {
    return routines::start(runtime, routines::DiagonalProduct<T>{}, {factors.untyped()}).get();
}

#define INSTANTIATE(T)                                                                             \
    template OneNorm one_norm(const Runtime&, const ConstMatrix<T>&, std::optional<Triangle>);     \
    template Future<Measured<LuStatus>> measure_and_factor(const Runtime&, const Matrix<T>&,       \
                                                           std::span<Index>);                      \
    template Future<Measured<CholeskyStatus>> measure_and_factor(const Runtime&, const Matrix<T>&, \
                                                                 Triangle);                        \
    template double rcond(const Runtime&, const ConstMatrix<T>&, std::optional<Triangle>,          \
                          OneNorm);                                                                \
    template LogDet<T> product_of_diagonal(const Runtime&, const ConstMatrix<T>&);
INLAY_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace detail
}  // namespace inlay
