#pragma once
// Routines on batches that only Python needs. Its functions leave their inputs alone and check
// them, so these copy, check and solve while an item is in a cache.

#include <memory>

#include "codelets/stacks/condition_items.hpp"
#include "codelets/stacks/determinant_items.hpp"
#include "codelets/stacks/divide_items.hpp"
#include "codelets/stacks/ldl_items.hpp"
#include "interfaces/batches/list.hpp"

#define INLAY_STACK_ROUTINES(APPLY)       \
    APPLY(transfer, Transfer)             \
    APPLY(screen, Screen)                 \
    APPLY(solve, SolveCopies)             \
    APPLY(substitute, SubstituteInCopies) \
    APPLY(cholesky, CholeskyOfCopies)     \
    APPLY(determinant, Determinants)      \
    APPLY(ldl, LdlUnpacked)               \
    APPLY(divide, DivideByValues)

namespace inlay::routines {

/// How A is read, and what makes an item doubtful.
struct Screening {
    codelets::Completion completion{};
    codelets::Demands demands{};
    codelets::SafeSizes safe{};

    template <class T>
    [[nodiscard]] codelets::TransferItems<T> transfer() const {
        return {completion, demands};
    }
};

/// Calls `steps(worker, some)`, where `some(items)` is a part of an operand. A core takes as many
/// items as stay in its cache, with so many bytes of workspace for each.
template <class T, class Steps>
void in_parts(const BatchWorker& on, Items<const T> a, Index bytes, const Steps& steps) {
    if (on.stream != nullptr) return steps(on, [](auto all) { return all; });
    constexpr Index cached_bytes = 256 << 10;
    const Index most =
        std::min(a.count, 1 + cached_bytes / (bytes + a.rows() * a.cols() * Index(sizeof(T))));
    const std::size_t size = most * bytes + 8 * BatchWorker::alignment;
    const auto workspace = std::make_unique_for_overwrite<std::byte[]>(size);
    for (Index first = 0; first < a.count; first += most) {
        const auto some = [&](auto all) {
            return all.some(first, std::min(most, a.count - first));
        };
        steps(BatchWorker{nullptr,
                          {on.report.tally, some(on.report.infos), on.report.first_item + first},
                          {workspace.get(), size}},
              some);
    }
}

/// A copy of a square, its pivots, a column, and the sizes of two matrices.
template <class T>
Index bytes_to_factor(Index order) {
    return order * ((order + 1) * Index(sizeof(T)) + Index(sizeof(Index))) +
           2 * Index(sizeof(double));
}

template <class T>
void divide_by_triangle(const BatchWorker& on, codelets::Kept triangle, Diagonal diagonal, Op op,
                        Items<const T> a, Items<T> x) {
    const bool lower = (triangle == codelets::Kept::lower) == (op == Op::none);
    if (op != Op::none) a = a.transposed();
    a.conjugated = op == Op::adjoint;
    BatchedSystems<T>::trsm(on, Side::left, lower ? Triangle::lower : Triangle::upper, diagonal,
                            T(1), a, x);
}

inline void require_room(const MatrixInfo& a, const MatrixInfo& b, const Screening& screening) {
    if (screening.completion.mirrors()) require_square(a);
    require(b.steps() == 0 || b.shape() == a.shape() ||
                (b.rows >= a.rows && b.cols >= a.cols && !screening.completion.mirrors()),
            "{} and {}: the first does not fit in the second", a, b);
}

/// B = A, as TransferItems makes it. With no B, it only measures.
template <class T>
struct Transfer {
    using Result = void;
    static constexpr const char* name = "transfer";
    static constexpr Roles operands{input<T>("A"), output<T>("B")};

    Screening screening{};
    bool conjugates = false;
    bool in_place = false;  ///< A is B, and is given as empty.
    std::span<double> largest{};
    static constexpr std::tuple parameters{agreed("screening", &Transfer::screening),
                                           agreed("conjugates", &Transfer::conjugates),
                                           agreed("in_place", &Transfer::in_place),
                                           vector("largest", &Transfer::largest, Length::any)};

    [[nodiscard]] std::array<bool, 2> unread() const { return {false, !in_place}; }
    static double flops(Shape /*a*/, Shape /*b*/) { return 0; }
    void check(const MatrixInfo& a, const MatrixInfo& b) const {
        require_room(in_place ? b : a, b, screening);
    }
    friend void run_on_items(const Transfer& its, const BatchWorker& on, Items<const T> a,
                             Items<T> b, Items<double> sizes) {
        on(codelets::TransferItems<T>{its.screening.completion, its.screening.demands,
                                      its.conjugates},
           its.in_place ? Items<const T>(b) : a, b, sizes);
    }
};

/// The same, with the doubtful items as its failures.
template <class T>
struct Screen {
    using Result = BatchStatus;
    static constexpr const char* name = "screen";
    static constexpr Roles operands{input<T>("A"), output<T>("B")};

    Screening screening{};
    static constexpr std::tuple parameters{agreed("screening", &Screen::screening)};

    static auto unread() { return std::array{false, true}; }
    static double flops(Shape /*a*/, Shape /*b*/) { return 0; }
    void check(const MatrixInfo& a, const MatrixInfo& b) const { require_room(a, b, screening); }
    friend BatchNeeds needs_of_items(const Screen& /*its*/, const auto&... /*matrices*/) {
        return {.gpu_workspace = sizeof(double)};
    }
    friend void run_on_items(const Screen& its, const BatchWorker& all, Items<const T> a,
                             Items<T> b) {
        in_parts(all, a, sizeof(double), [&](BatchWorker on, const auto& some) {
            const Items<double> largest = on.take<double>({1, 1}, some(a).count);
            on(its.screening.template transfer<T>(), some(a), some(b), largest);
            on(codelets::JudgeItems{its.screening.safe}, largest);
        });
    }
};

/// op(A) X = B, or with no B the identity. It reports as JudgeSystems does.
template <class T>
struct SolveCopies {
    using Result = BatchStatus;
    static constexpr const char* name = "solve";
    static constexpr Roles operands{input<T>("A"), input<T>("B"), output<T>("X")};

    Screening screening{};
    bool definite = false;
    Op op = Op::none;
    static constexpr std::tuple parameters{agreed("screening", &SolveCopies::screening),
                                           agreed("definite", &SolveCopies::definite),
                                           agreed("op", &SolveCopies::op)};

    static auto unread() { return std::array{false, false, true}; }
    static double flops(Shape a, Shape /*b*/, Shape x) {
        return flop_weight<T> * a.entries() * (2.0 / 3 * double(a.rows) + 2 * double(x.cols + 1));
    }
    static void check(const MatrixInfo& a, const MatrixInfo& b, const MatrixInfo& x) {
        require_system(a, x);
        require(x.shape() == (b.steps() == 0 ? a : b).shape(), "{} and {}", b, x);
    }
    friend BatchNeeds needs_of_items(const SolveCopies& /*its*/, const Argument& a,
                                     const Argument& /*b*/, const Argument& /*x*/) {
        return {.gpu_workspace = bytes_to_factor<T>(a.view.rows)};
    }
    friend void run_on_items(const SolveCopies& its, const BatchWorker& all, Items<const T> a,
                             Items<const T> b, Items<T> x) {
        in_parts(all, a, bytes_to_factor<T>(a.rows()),
                 [&](const BatchWorker& on, const auto& some) {
                     its.solve(on, some(a), some(b), some(x));
                 });
    }

    void solve(BatchWorker on, Items<const T> a, Items<const T> b, Items<T> x) const {
        using codelets::Factored;
        using codelets::Kept;
        using Systems = BatchedSystems<T>;
        const codelets::Completion& read = screening.completion;
        const Factored factored = definite                                     ? Factored::cholesky
                                  : read.kept == Kept::whole || read.mirrors() ? Factored::lu
                                                                               : Factored::triangle;
        const Items<T> factors = on.take<T>(a.shape(), a.count);
        const Items<Index> pivots = on.take<Index>({a.rows(), 1}, a.count);
        const Items<double> largest = on.take<double>({2, 1}, a.count);
        codelets::TransferItems<T> sides;
        // A GPU inverts a small item in registers, in half the time of a solve for the identity.
        const bool inverts = b.empty() && factored == Factored::lu && op == Op::none &&
                             a.rows() <= codelets::largest_in_registers;
        if (b.empty()) sides.completion = {Kept::nothing, codelets::Rest::identity};

        on(screening.transfer<T>(), a, factors, largest.sub(0, 0, 1, 1));
        on(sides, b.empty() && !inverts ? Items<const T>(x) : b, inverts ? Items<T>{} : x,
           largest.sub(1, 0, 1, 1));
        if (factored == Factored::lu) {
            Systems::getrf(on.silent(), factors, pivots);
            if (!inverts) Systems::getrs(on, op, factors, pivots, x);
        } else if (factored == Factored::cholesky) {
            Systems::potrf(on.silent(), Triangle::lower, factors);
            Systems::potrs(on, Triangle::lower, factors, x);
        } else {
            divide_by_triangle<T>(on, read.kept, Diagonal::non_unit, op, factors, x);
        }
        on(codelets::JudgeSystems<T>{{read, factored, screening.safe}}, a, factors, largest);
        if (!inverts) return;
        Systems::getri(on.silent(), factors, pivots);
        on(codelets::TransferItems<T>{}, factors, x, Items<double>{});
    }
};

/// op(A) X = B, for the triangle that the screening keeps. Its failures are the doubtful items.
template <class T>
struct SubstituteInCopies {
    using Result = BatchStatus;
    static constexpr const char* name = "substitute";
    static constexpr Roles operands{input<T>("A"), input<T>("B"), output<T>("X")};

    Screening screening{};
    Diagonal diagonal = Diagonal::non_unit;
    Op op = Op::none;
    static constexpr std::tuple parameters{agreed("screening", &SubstituteInCopies::screening),
                                           agreed("diagonal", &SubstituteInCopies::diagonal),
                                           agreed("op", &SubstituteInCopies::op)};

    static auto unread() { return std::array{false, false, true}; }
    static double flops(Shape a, Shape b, Shape /*x*/) {
        return flop_weight<T> * a.entries() * double(b.cols);
    }
    static void check(const MatrixInfo& a, const MatrixInfo& b, const MatrixInfo& x) {
        require_system(a, x);
        require(x.shape() == b.shape(), "{} and {}", b, x);
    }
    friend BatchNeeds needs_of_items(const SubstituteInCopies& /*its*/,
                                     const auto&... /*matrices*/) {
        return {.gpu_workspace = 2 * sizeof(double)};
    }
    friend void run_on_items(const SubstituteInCopies& its, const BatchWorker& all,
                             Items<const T> a, Items<const T> b, Items<T> x) {
        in_parts(all, a, 2 * sizeof(double), [&](BatchWorker on, const auto& some) {
            const Items<double> largest = on.take<double>({2, 1}, some(a).count);
            on(its.screening.template transfer<T>(), some(a), Items<T>{}, largest.sub(0, 0, 1, 1));
            on(codelets::TransferItems<T>{}, some(b), some(x), largest.sub(1, 0, 1, 1));
            divide_by_triangle(on, its.screening.completion.kept, its.diagonal, its.op, some(a),
                               some(x));
            on(codelets::JudgeItems{its.screening.safe}, largest);
        });
    }
};

/// potrf on B = A. Its failures are those of potrf, and the doubtful items.
template <class T>
struct CholeskyOfCopies {
    using Result = BatchStatus;
    static constexpr const char* name = "cholesky";
    static constexpr Roles operands{input<T>("A"), output<T>("B")};

    Screening screening{};
    Triangle triangle = Triangle::lower;
    static constexpr std::tuple parameters{agreed("screening", &CholeskyOfCopies::screening),
                                           agreed("triangle", &CholeskyOfCopies::triangle)};

    static auto unread() { return std::array{false, true}; }
    static double flops(Shape a, Shape /*b*/) {
        return flop_weight<T> * a.entries() * double(a.rows) / 3;
    }
    static void check(const MatrixInfo& a, const MatrixInfo& b) {
        require_square(a);
        require(a.shape() == b.shape(), "{} and {}", a, b);
    }
    friend BatchNeeds needs_of_items(const CholeskyOfCopies& /*its*/, const Argument& /*a*/,
                                     const Argument& /*b*/) {
        return {.gpu_workspace = sizeof(double)};
    }
    friend void run_on_items(const CholeskyOfCopies& its, const BatchWorker& all, Items<const T> a,
                             Items<T> b) {
        in_parts(all, a, sizeof(double), [&](BatchWorker on, const auto& some) {
            const Items<double> largest = on.take<double>({1, 1}, some(a).count);
            on(its.screening.template transfer<T>(), some(a), some(b), largest);
            BatchedSystems<T>::potrf(on, its.triangle, some(b));
            on(codelets::JudgeItems{its.screening.safe, true}, largest);
        });
    }
};

/// Each `product`, or each `sign` and `logarithm`. A singular item is no failure.
template <class T>
struct Determinants {
    using Result = BatchStatus;
    static constexpr const char* name = "determinant";
    static constexpr Roles operands{input<T>("A")};

    Screening screening{};
    std::span<Wide<T>> product{};
    std::span<T> sign{};
    std::span<Real<T>> logarithm{};
    static constexpr std::tuple parameters{
        agreed("screening", &Determinants::screening),
        vector("product", &Determinants::product, Length::any),
        vector("sign", &Determinants::sign, Length::any),
        vector("logarithm", &Determinants::logarithm, Length::any)};

    static double flops(Shape a) { return flop_weight<T> * a.entries() * double(a.rows) * 2 / 3; }
    void check(const MatrixInfo& a) const {
        require_square(a);
        require(!product.empty() || sign.size() == logarithm.size(), "a sign needs its logarithm");
    }
    friend BatchNeeds needs_of_items(const Determinants& /*its*/, const Argument& a) {
        return {.gpu_workspace = bytes_to_factor<T>(a.view.rows)};
    }
    friend void run_on_items(const Determinants& its, const BatchWorker& all, Items<const T> a,
                             Items<Wide<T>> products, Items<T> signs, Items<Real<T>> logarithms) {
        in_parts(all, a, bytes_to_factor<T>(a.rows()), [&](BatchWorker on, const auto& some) {
            const Index count = some(a).count;
            const Items<T> lu = on.take<T>(a.shape(), count);
            const Items<Index> pivots = on.take<Index>({a.rows(), 1}, count);
            const Items<double> largest = on.take<double>({1, 1}, count);
            on(its.screening.template transfer<T>(), some(a), lu, largest);
            BatchedSystems<T>::getrf(on.silent(), lu, pivots);
            on(codelets::DeterminantItems<T>{}, lu, pivots, some(products), some(signs),
               some(logarithms));
            on(codelets::JudgeItems{its.screening.safe}, largest);
        });
    }
};

/// SciPy's form of the factors that A and the pivots hold. With no pivots, it factors A first.
template <class T>
struct LdlUnpacked {
    using Result = void;
    static constexpr const char* name = "ldl";
    static constexpr Roles operands{output<T>("A"), output<T>("D")};

    Triangle triangle = Triangle::lower;
    bool hermitian = true;
    std::span<const Index> pivots{};
    std::span<Index> rows{};
    static constexpr std::tuple parameters{agreed("triangle", &LdlUnpacked::triangle),
                                           agreed("hermitian", &LdlUnpacked::hermitian),
                                           pivot_list(&LdlUnpacked::pivots, Length::steps_or_none),
                                           vector("rows", &LdlUnpacked::rows)};

    static auto unread() { return std::array{false, true}; }
    [[nodiscard]] double flops(Shape a, Shape /*d*/) const {
        return pivots.empty() ? flop_weight<T> * a.entries() * double(a.rows) / 3 : 0;
    }
    static void check(const MatrixInfo& a, const MatrixInfo& d) {
        require_square(a);
        require(a.shape() == d.shape(), "{} and {}", a, d);
    }
    friend BatchNeeds needs_of_items(const LdlUnpacked& /*its*/, const Argument& a,
                                     const Argument& /*d*/) {
        const Index bytes = a.view.rows * Index(sizeof(Index));
        return {
            .on_a_core = 0.05, .on_a_gpu = 0.01, .core_workspace = bytes, .gpu_workspace = bytes};
    }
    friend void run_on_items(const LdlUnpacked& its, BatchWorker on, Items<T> a, Items<T> d,
                             Items<const Index> swaps, Items<Index> order) {
        const codelets::LdlForm form{its.triangle, its.hermitian};
        if (swaps.empty()) {
            const Items<Index> found = on.take<Index>({a.rows(), 1}, a.count);
            on(codelets::FactorItemsLdl<T>{form}, a, found);
            swaps = found;
        }
        on(codelets::UnpackItemsLdl<T>{form}, swaps, a, d, order);
    }
};

/// As DivideItemsByValues.
template <class T>
struct DivideByValues {
    using Result = void;
    static constexpr const char* name = "divide";
    static constexpr Roles operands{output<T>("U")};

    double absolute = 0;
    double relative = 0;
    std::span<const Real<T>> values{};
    std::span<Index> ranks{};
    static constexpr std::tuple parameters{agreed("absolute", &DivideByValues::absolute),
                                           agreed("relative", &DivideByValues::relative),
                                           vector("values", &DivideByValues::values),
                                           vector("ranks", &DivideByValues::ranks, Length::any)};

    static double flops(Shape u) { return u.entries(); }
    static void check(const MatrixInfo& u) { require(u.rows >= u.cols, "{}, and is wide", u); }
    friend void run_on_items(const DivideByValues& its, const BatchWorker& on, Items<T> u,
                             Items<const Real<T>> sizes, Items<Index> counts) {
        on(codelets::DivideItemsByValues<T>{{its.absolute, its.relative}}, sizes, u, counts);
    }
};

}  // namespace inlay::routines
