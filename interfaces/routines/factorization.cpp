// What a factorization tells of its matrix. Both wait, so their collective steps keep their order.

#include "inlay/factorization.hpp"

#include "algorithms/common/host_record.hpp"
#include "algorithms/inverse/condition.hpp"
#include "interfaces/call/start.hpp"

namespace inlay {
namespace routines {
namespace {

template <class T>
struct Rcond {
    using Result = double;
    static constexpr const char* name = "rcond";
    static constexpr std::array operands{input<T>("A")};

    bool cholesky;
    Triangle triangle;

    [[nodiscard]] auto terms() const {
        return std::tuple(Agreed("being Cholesky's", cholesky), Agreed("the triangle", triangle));
    }
    static void check(const Argument& a) { require_square(a); }
    auto tile(Call& call, const Argument& a) const {
        return std::tuple(detail::tiled_for_sweep<T>(call, a));
    }
    auto submit(Graph& graph, const TiledMatrix<T>& a) const {
        const TiledMatrix<T> lower = triangle == Triangle::lower ? a : a.adjoint();
        return [found = cholesky ? estimate_rcond(graph, lower, Diagonal::non_unit, lower.adjoint())
                                 : estimate_rcond(graph, a, Diagonal::unit, a)] { return found; };
    }
};

template <class T>
struct DiagonalProduct {
    using Result = LogDet<T>;
    static constexpr const char* name = "log_det";
    static constexpr std::array operands{input<T>("A")};

    static auto terms() { return std::tuple(); }
    static void check(const Argument& a) { require_square(a); }
    auto tile(Call& call, const Argument& a) const {
        return std::tuple(detail::tiled_for_sweep<T>(call, a));
    }
    auto submit(Graph& graph, const TiledMatrix<T>& a) const {
        return [diagonal = diagonal_of(graph, a)] {
            Wide<T> sign = 1;
            double logarithm = 0;
            for (const Wide<T> entry : diagonal->values()) {
                if (entry == 0.0) return LogDet<T>{0, -HUGE_VAL};
                sign *= entry / std::abs(entry);
                logarithm += std::log(std::abs(entry));
            }
            return LogDet<T>{T(sign / std::abs(sign)), logarithm};
        };
    }
};

}  // namespace
}  // namespace routines

namespace detail {

template <Scalar T>
double rcond(const Runtime& runtime, const ConstMatrix<T>& factors,
             std::optional<Triangle> cholesky) {
    const routines::Rcond<T> routine{cholesky.has_value(), cholesky.value_or(Triangle::lower)};
    return routines::start(runtime, routine, {factors.untyped()}).get();
}

template <Scalar T>
LogDet<T> product_of_diagonal(const Runtime& runtime, const ConstMatrix<T>& factors) {
    return routines::start(runtime, routines::DiagonalProduct<T>{}, {factors.untyped()}).get();
}

#define INSTANTIATE(T)                                                                     \
    template double rcond(const Runtime&, const ConstMatrix<T>&, std::optional<Triangle>); \
    template LogDet<T> product_of_diagonal(const Runtime&, const ConstMatrix<T>&);
INLAY_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace detail
}  // namespace inlay
