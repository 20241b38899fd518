// What a factorization tells of its matrix.

#include "inlay/factorization.hpp"

#include "algorithms/common/diagonal.hpp"
#include "codelets/base/division.hpp"
#include "interfaces/call/start.hpp"
#include "interfaces/routines/cholesky.hpp"
#include "interfaces/routines/ldl.hpp"
#include "interfaces/routines/lu.hpp"

namespace inlay {
namespace routines {
namespace {

template <class T>
struct TakeOneNorm {
    using Result = detail::OneNorm;
    static constexpr const char* name = "norm";
    static constexpr Roles operands{input<T>("A")};

    bool mirrored;
    Triangle triangle;
    Symmetry symmetry;
    static constexpr std::tuple parameters{agreed("mirrored", &TakeOneNorm::mirrored),
                                           agreed("triangle", &TakeOneNorm::triangle),
                                           agreed("symmetry", &TakeOneNorm::symmetry)};

    void check(const MatrixInfo& a) const {
        if (mirrored) require_square(a);
    }
    static constexpr auto plan = plan_sweep;
    auto submit(Graph& graph, const TiledMatrix<T>& a) const {
        return [found = one_norm(graph, a, mirrored ? std::optional(triangle) : std::nullopt,
                                 symmetry == Symmetry::hermitian)] { return found; };
    }
};

/// A factorization, after the norm. In one call they share A's tiles, so A goes to a GPU only once.
template <class T, class Factor, bool Hermitian = true>
struct MeasureAndFactor : Factor {
    using Result = detail::Measured<typename Factor::Result>;

    bool keeps = true;  ///< Tells it from the plain routine, should another rank call that.
    static constexpr auto parameters = std::tuple_cat(
        Factor::parameters,
        std::tuple(agreed("keeps", &MeasureAndFactor::keeps, "keeping the factors")));

    [[nodiscard]] Plan plan(const Target& target, const MatrixInfo& a) const {
        Plan both = Factor::plan(target, a);
        if constexpr (requires { this->triangle; })
            both.workspace = std::max(both.workspace, square_workspace(a));
        return both;
    }
    auto submit(Graph& graph, const TiledMatrix<T>& a, PanelWidth width) const {
        std::optional<Triangle> mirrored;
        if constexpr (requires { this->triangle; }) mirrored = this->triangle;
        const detail::OneNorm of_matrix = one_norm(graph, a, mirrored, Hermitian);
        return [of_matrix, status = Factor::submit(graph, a, width)] {
            return Result{status(), of_matrix};
        };
    }
};

template <class T, class Factors>
LogDet<T> log_of_product(const Factors& factors) {
    Wide<T> sign = 1;
    double logarithm = 0;
    for (const Wide<T> entry : factors) {
        if (entry == 0.0) return {0, -HUGE_VAL};
        // A complex number's modulus may overflow, or lose digits as a subnormal number.
        const double larger = std::max(std::abs(std::real(entry)), std::abs(std::imag(entry)));
        const Wide<T> near_one = std::isinf(larger) ? entry : entry / larger;
        sign *= near_one / std::abs(near_one);
        logarithm += std::log(larger) + std::log(std::abs(near_one));
    }
    return {T(sign / std::abs(sign)), logarithm};
}

template <class T>
struct DiagonalProduct {
    using Result = LogDet<T>;
    static constexpr const char* name = "log_det";
    static constexpr Roles operands{input<T>("A")};
    static constexpr std::tuple<> parameters{};

    static void check(const MatrixInfo& a) { require_square(a); }
    static constexpr auto plan = plan_sweep;
    auto submit(Graph& graph, const TiledMatrix<T>& a) const {
        return [diagonal = diagonal_of(graph, a)] { return log_of_product<T>(diagonal); };
    }
};

/// D has A's determinant and, by Sylvester's law, its inertia.
template <class T>
struct ReadBlockDiagonal {
    using Result = detail::BlockDiagonal<T>;
    static constexpr const char* name = "block_diagonal";
    static constexpr Roles operands{input<T>("A")};

    Triangle triangle;
    Symmetry symmetry;
    std::span<const Index> pivots;
    static constexpr std::tuple parameters{agreed("triangle", &ReadBlockDiagonal::triangle),
                                           agreed("symmetry", &ReadBlockDiagonal::symmetry),
                                           pivot_list(&ReadBlockDiagonal::pivots)};

    static void check(const MatrixInfo& a) { require_square(a); }
    void check_pivots() const { codelets::LdlPivots::check(triangle, pivots); }
    [[nodiscard]] Plan plan(const Target& target, const MatrixInfo& a) const {
        return plan_ldl_solves(target, triangle, a, 0);
    }
    auto submit(Graph& graph, const TiledMatrix<T>& a) const {
        check_pivots();
        const TiledMatrix<T> lower = seen_as_lower(triangle, a);
        const std::vector<T> diagonal = diagonal_of(graph, lower);
        const std::vector<T> below = diagonal_of(graph, lower.below(a.empty() ? 0 : 1));
        return [found = read_blocks(diagonal, below)] { return found; };
    }

    [[nodiscard]] Result read_blocks(const std::vector<T>& diagonal,
                                     const std::vector<T>& below) const {
        using W = Wide<T>;
        const bool hermitian = symmetry == Symmetry::hermitian || !is_complex<T>;
        std::vector<W> factors;
        Inertia inertia;
        for (std::size_t j = 0; j < diagonal.size(); ++j) {
            if (pivots[j] > 0) {
                const double value = std::real(factors.emplace_back(diagonal[j]));
                ++(value > 0 ? inertia.positive : value < 0 ? inertia.negative : inertia.zero);
                continue;
            }
            // The entries off the diagonal outweigh those on it, so the block has both signs.
            const W beside = below[j];
            const W across = hermitian ? conjugate(beside) : beside;
            const W ratio = codelets::quotient(W(diagonal[j]), across) *
                            codelets::quotient(W(diagonal[j + 1]), beside);
            factors.insert(factors.end(), {beside, across, ratio - 1.0});
            ++inertia.positive;
            ++inertia.negative;
            ++j;
        }
        LogDet<T> determinant = log_of_product<T>(factors);
        if (!hermitian) return {determinant, {}};
        determinant.sign = std::round(std::real(determinant.sign));
        const auto is_nan = [](W factor) { return std::isnan(std::real(factor)); };
        return {determinant,
                std::ranges::any_of(factors, is_nan) ? std::nullopt : std::optional(inertia)};
    }
};

}  // namespace
}  // namespace routines

namespace detail {

Op checked(Op op) {
    return enumerator<Op>(int(op));
}

template <class T>
OneNorm one_norm(const Runtime& runtime, const ConstMatrix<T>& a, std::optional<Triangle> mirrored,
                 Symmetry symmetry) {
    const routines::TakeOneNorm<T> routine{mirrored.has_value(), mirrored.value_or(Triangle::lower),
                                           symmetry};
    return routines::start(runtime, routine, {a.untyped()}).get();
}

template <class T>
Future<Measured<LuStatus>> measure_and_factor(const Runtime& runtime, const Matrix<T>& a,
                                              std::span<Index> pivots) {
    return routines::start(runtime, routines::MeasureAndFactor<T, routines::Getrf<T>>{{pivots}},
                           {a.untyped()});
}

template <class T>
Future<Measured<CholeskyStatus>> measure_and_factor(const Runtime& runtime, const Matrix<T>& a,
                                                    Triangle triangle) {
    return routines::start(runtime, routines::MeasureAndFactor<T, routines::Potrf<T>>{{triangle}},
                           {a.untyped()});
}

template <class T>
Future<Measured<SolveStatus>> measure_and_factor(const Runtime& runtime, const Matrix<T>& a,
                                                 Triangle triangle, Symmetry symmetry,
                                                 std::span<Index> pivots) {
    using routines::MeasureAndFactor;
    or_refuse(any_distributed(a), [&] { require_enumerator(symmetry); });
    if (symmetry == Symmetry::hermitian)
        return routines::start(runtime, MeasureAndFactor<T, routines::Hetrf<T>>{{triangle, pivots}},
                               {a.untyped()});
    return routines::start(
        runtime, MeasureAndFactor<T, routines::Sytrf<T>, false>{{triangle, pivots}}, {a.untyped()});
}

template <class T>
BlockDiagonal<T> block_diagonal(const Runtime& runtime, const ConstMatrix<T>& factors,
                                Triangle triangle, Symmetry symmetry,
                                std::span<const Index> pivots) {
    const routines::ReadBlockDiagonal<T> routine{triangle, symmetry, pivots};
    return routines::start(runtime, routine, {factors.untyped()}).get();
}

template <class T>
LogDet<T> product_of_diagonal(const Runtime& runtime, const ConstMatrix<T>& factors) {
    return routines::start(runtime, routines::DiagonalProduct<T>{}, {factors.untyped()}).get();
}

#define INSTANTIATE(T)                                                                             \
    template decltype(one_norm<T>) one_norm<T>;                                                    \
    template decltype(block_diagonal<T>) block_diagonal<T>;                                        \
    template Future<Measured<SolveStatus>> measure_and_factor(                                     \
        const Runtime&, const Matrix<T>&, Triangle, Symmetry, std::span<Index>);                   \
    template Future<Measured<LuStatus>> measure_and_factor(const Runtime&, const Matrix<T>&,       \
                                                           std::span<Index>);                      \
    template Future<Measured<CholeskyStatus>> measure_and_factor(const Runtime&, const Matrix<T>&, \
                                                                 Triangle);                        \
    template LogDet<T> product_of_diagonal(const Runtime&, const ConstMatrix<T>&);
INLAY_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace detail
}  // namespace inlay
