#pragma once
// Each routine of `inlay::async` returns at once, and has a twin in `inlay` that waits. Most
// routines are in blas_and_lapack.hpp, and docs/reference/rules.md has the rules that all share.

#include <algorithm>
#include <functional>
#include <span>

#include "inlay/matrix.hpp"
#include "inlay/runtime.hpp"

namespace inlay {

// ---- Results and lists ----

/// The result of a routine that may find its matrix singular.
struct LuStatus {
    Index info = 0;  ///< As LAPACK's: the first column with a zero pivot, counted from 1, or 0.
    /// Whether `info` names a zero pivot.
    [[nodiscard]] bool singular() const { return info != 0; }
};

/// Of a routine that divides by a triangle's diagonal. `info` is the first zero there.
using SolveStatus = LuStatus;

/// The result of a routine that needs a positive definite matrix.
struct CholeskyStatus {
    Index info = 0;  ///< As LAPACK's: the order of the first minor that is not positive, or 0.
    /// Whether `info` is 0.
    [[nodiscard]] bool positive_definite() const { return info == 0; }
};

/// The result of gelsd().
struct RankStatus {
    Index rank = 0;  ///< How many singular values were not taken for zero.
};

/// The result of a condition estimate.
struct ConditionStatus {
    double rcond = 0;  ///< An estimate of 1 / (norm(A) norm(inverse(A))). It is 0 if A is singular.
};

/// The result of a routine on a batch whose items may fail. The others are done all the same.
struct BatchStatus {
    Index failed = 0;  ///< How many items have an `info` other than 0.
    Index first = -1;  ///< The first of those, counted from 0 with the last dimension fastest.
    Index info = 0;    ///< That item's.
};

/// The factors of QR's reflectors. A vector or an array converts to it.
template <class T>
using Tau = std::type_identity_t<std::span<T>>;

/// Room for a matrix's eigenvalues, which are real. A vector or an array converts to it.
template <class T>
using Eigenvalues = std::span<decltype(std::real(T()))>;

/// Room for a matrix's singular values.
template <class T>
using SingularValues = Eigenvalues<T>;

/// The result of a solve in mixed precision.
struct MixedStatus : LuStatus {
    int iterations = 0;      ///< GMRES's, for the right-hand side that took most.
    bool fell_back = false;  ///< The answer is from factors in FP64.
};

/// The types that a solve in mixed precision takes.
template <class T>
concept InDoubles = std::same_as<T, double> || std::same_as<T, std::complex<double>>;

/// A distribution of random entries. Complex entries get two independent numbers.
struct Random {
    /// The standard distribution that is drawn from: uniform from 0 to 1, or normal.
    enum class Kind { uniform, normal };
    Kind kind = Kind::uniform;  ///< Which of them.
    std::uint64_t seed = 0;     ///< One seed always gives the same entries.
    double offset = 0;          ///< Added to each number, after the scaling. It must be finite.
    double scale = 1;           ///< Multiplies each number. It must be finite, and not negative.

    /// Uniform from `low` to `high`, for this `seed`.
    static Random uniform(std::uint64_t seed, double low = 0, double high = 1) {
        return {Kind::uniform, seed, low, high - low};
    }
    /// Normal with this `mean` and standard `deviation`, for this `seed`.
    static Random normal(std::uint64_t seed, double mean = 0, double deviation = 1) {
        return {Kind::normal, seed, mean, deviation};
    }
};

namespace detail {
template <std::size_t Size>
struct RoutineName {
    // NOLINTNEXTLINE(google-explicit-constructor)
    constexpr RoutineName(const char (&name)[Size]) { std::copy_n(name, Size, text); }
    char text[Size]{};
};

/// A name as a type. Compilers differ on the symbol of a function whose own parameter is a name.
template <RoutineName>
struct Tag;

template <class T>
using Matrices = std::initializer_list<ConstMatrix<T>>;

/// In place of an output that is not wanted. It is distributed if A is.
template <class T>
ConstMatrix<T> no_output(const ConstMatrix<T>& a) {
    View none = a.untyped().sub({}, {});
    none.conjugated = false;
    return ConstMatrix<T>(none);
}

/// The arguments are in the order of the routine's description.
template <class Name, class Result, class T, class... Parameters>
Future<Result> start_named(const Runtime& runtime, Matrices<T> matrices, Parameters... parameters);

/// It refers to what it was made from.
struct BatchView {
    BatchView() = default;
    BatchView(View like, std::span<const Index> extents, std::span<const Index> steps,
              std::span<const void* const> listed = {})
        : first(std::move(like)), dims(extents), strides(steps), pointers(listed) {}
    template <class MatrixType>
    BatchView(const Batch<MatrixType>& batch)  // NOLINT(google-explicit-constructor)
        : BatchView(batch.first.untyped(), batch.dims, batch.strides, batch.pointers) {}

    View first;
    std::span<const Index> dims;
    std::span<const Index> strides;
    std::span<const void* const> pointers;
};

template <class T>
T entry_of(const ConstMatrix<T>&);
template <class MatrixType>
using EntryOf = decltype(entry_of(std::declval<MatrixType>()));

// A routine on batches is a template over these, so `getrf<double>` still names one function.
template <class M>
concept InputItem = Scalar<EntryOf<M>>;
template <class M, class Other>
concept OutputItemLike = InputItem<M> && std::same_as<M, Matrix<EntryOf<Other>>>;
template <class M>
concept OutputItem = OutputItemLike<M, M>;

template <class Name, class T, class... Parameters>
Future<BatchStatus> start_named_batch(const Runtime& runtime,
                                      std::initializer_list<BatchView> batches,
                                      std::span<Index> info, Parameters... parameters);

inline Future<> without_status(Future<BatchStatus> future) {
    return Future<>(nullptr, [shared = std::make_shared<Future<BatchStatus>>(std::move(future))] {
        shared->get();
    });
}

template <bool Waits>
struct Twin {
    template <RoutineName Name, class Result, class Item, class... Parameters>
    static auto each(const Runtime& runtime, std::initializer_list<BatchView> batches,
                     std::span<Index> info, Parameters... parameters) {
        auto future = start_named_batch<Tag<Name>, EntryOf<Item>>(
            Waits ? runtime.blocking() : runtime, batches, info, parameters...);
        if constexpr (Waits) {
            return static_cast<Result>(future.get());
        } else if constexpr (std::is_void_v<Result>) {
            return without_status(std::move(future));
        } else {
            return future;
        }
    }
    template <RoutineName Name, class Result = void, class T, class... Parameters>
    static auto call(const Runtime& runtime, Matrices<T> matrices, Parameters... parameters) {
        if constexpr (Waits) {
            return start_named<Tag<Name>, Result>(runtime.blocking(), matrices, parameters...)
                .get();
        } else {
            return start_named<Tag<Name>, Result>(runtime, matrices, parameters...);
        }
    }
};

template <class In, class Out>
Future<> gemm_batched(const Runtime& runtime, Compute<Out> alpha, const BatchView& a,
                      const BatchView& b, Compute<Out> beta, const BatchView& c, Math math);

// Compilers differ on whether a constraint is part of a symbol, so the library's templates have
// none.
namespace unconstrained {
template <class In, class Out>
Future<> gemm(const Runtime& runtime, Compute<Out> alpha, const ConstMatrix<In>& a,
              const ConstMatrix<In>& b, Compute<Out> beta, const Matrix<Out>& c, Math math);
template <class In, class Out>
Future<> gemm(const Runtime& runtime, Compute<Out> alpha, const ConstMatrix<In>& a,
              const ConstMatrix<In>& b, Compute<Out> beta, const ConstMatrix<Out>& c,
              const Matrix<Out>& y, Math math);
template <class From, class To>
Future<> copy(const Runtime& runtime, const ConstMatrix<From>& a, const Matrix<To>& b);
template <class From, class To>
Future<> expand(const Runtime& runtime, const ConstMatrix<From>& a, const Matrix<To>& b);
template <class From, class To>
Future<> scatter(const Runtime& runtime, const ConstMatrix<From>& local, int root,
                 const Matrix<To>& distributed);
template <class From, class To>
Future<> gather(const Runtime& runtime, const ConstMatrix<From>& distributed, int root,
                const Matrix<To>& local);
template <class T>
Future<double> norm(const Runtime& runtime, Norm kind, const ConstMatrix<T>& a);
template <class T>
Future<> fill(const Runtime& runtime, const Matrix<T>& a,
              std::type_identity_t<std::function<T(Index, Index)>> entry);
template <class T>
Future<> fill_random(const Runtime& runtime, const Matrix<T>& a, Random random);
template <class T, class Int>
Future<> slice(const Runtime& runtime, const Csr<T, Int>& a, Range rows, Range cols,
               const Matrix<T>& b);
}  // namespace unconstrained

View allocate(const Runtime& runtime, Index rows, Index cols, const BlockCyclic& spread,
              std::size_t entry_bytes, const char* type);
}  // namespace detail

// Each of these is described at its twin that waits.
namespace async {

template <class Result = void>
using Returned = Future<Result>;
using Twin = detail::Twin<false>;
#include "inlay/batched.hpp"
#include "inlay/blas_and_lapack.hpp"

template <class In, ProductOf<In> Out>
Future<> gemm(const Runtime& runtime, Compute<Out> alpha, const ConstMatrix<In>& a,
              const ConstMatrix<In>& b, Compute<Out> beta, const Matrix<Out>& c,
              Math math = Math::exact) {
    return detail::unconstrained::gemm(runtime, alpha, a, b, beta, c, math);
}

template <class In, ProductOf<In> Out>
Future<> gemm(const Runtime& runtime, Compute<Out> alpha, const ConstMatrix<In>& a,
              const ConstMatrix<In>& b, Compute<Out> beta, const ConstMatrix<Out>& c,
              const Matrix<Out>& y, Math math = Math::exact) {
    return detail::unconstrained::gemm(runtime, alpha, a, b, beta, c, y, math);
}

template <class A, class B, ProductOf<detail::EntryOf<A>> Out>
requires std::same_as<detail::EntryOf<A>, detail::EntryOf<B>> Future<> gemm(
    const Runtime& runtime, Compute<Out> alpha, const Batch<A>& a, const Batch<B>& b,
    Compute<Out> beta, const Batch<Matrix<Out>>& c, Math math = Math::exact) {
    return detail::gemm_batched<detail::EntryOf<A>, Out>(runtime, alpha, a, b, beta, c, math);
}

template <class From, ConversionOf<From> To>
Future<> copy(const Runtime& runtime, const ConstMatrix<From>& a, const Matrix<To>& b) {
    return detail::unconstrained::copy(runtime, a, b);
}

template <class From, ConversionOf<From> To>
Future<> expand(const Runtime& runtime, const ConstMatrix<From>& a, const Matrix<To>& b) {
    return detail::unconstrained::expand(runtime, a, b);
}

template <class From, ConversionOf<From> To>
Future<> scatter(const Runtime& runtime, const ConstMatrix<From>& local, int root,
                 const Matrix<To>& distributed) {
    return detail::unconstrained::scatter(runtime, local, root, distributed);
}

template <class From, ConversionOf<From> To>
Future<> gather(const Runtime& runtime, const ConstMatrix<From>& distributed, int root,
                const Matrix<To>& local) {
    return detail::unconstrained::gather(runtime, distributed, root, local);
}

template <Scalar T>
Future<double> norm(const Runtime& runtime, Norm kind, const ConstMatrix<T>& a) {
    return detail::unconstrained::norm(runtime, kind, a);
}

template <Entry T>
Future<> fill(const Runtime& runtime, const Matrix<T>& a,
              std::type_identity_t<std::function<T(Index, Index)>> entry) {
    return detail::unconstrained::fill(runtime, a, std::move(entry));
}

template <Entry T>
Future<> fill_random(const Runtime& runtime, const Matrix<T>& a, Random random) {
    return detail::unconstrained::fill_random(runtime, a, random);
}

template <Scalar T, class Int>
Future<> slice(const Runtime& runtime, const Csr<T, Int>& a, Range rows, Range cols,
               const Matrix<T>& b) {
    return detail::unconstrained::slice(runtime, a, rows, cols, b);
}

}  // namespace async

/// What a routine returns: its result here, and a Future of that in `inlay::async`.
template <class Result = void>
using Returned = Result;
/// @private
using Twin = detail::Twin<true>;
#include "inlay/batched.hpp"
#include "inlay/blas_and_lapack.hpp"

// ---- General products ----

/// C = alpha A B + beta C. Products of 16-bit entries are summed in FP32.
/// @param a m x k.
/// @param b k x n, of A's type.
/// @param c m x n, of that type, or of floats if that has 16 bits. Overwritten.
template <class In, ProductOf<In> Out>
void gemm(const Runtime& runtime, Compute<Out> alpha, const ConstMatrix<In>& a,
          const ConstMatrix<In>& b, Compute<Out> beta, const Matrix<Out>& c,
          Math math = Math::exact) {
    async::gemm(runtime.blocking(), alpha, a, b, beta, c, math).get();
}

/// Y = alpha A B + beta C, where C is repeated to fill Y's shape.
/// @param a m x k.
/// @param b k x n, of A's type.
/// @param c 1 x 1, 1 x n, m x 1 or m x n, of Y's type.
/// @param y m x n, of A's type, or of floats if that has 16 bits. Overwritten.
template <class In, ProductOf<In> Out>
void gemm(const Runtime& runtime, Compute<Out> alpha, const ConstMatrix<In>& a,
          const ConstMatrix<In>& b, Compute<Out> beta, const ConstMatrix<Out>& c,
          const Matrix<Out>& y, Math math = Math::exact) {
    async::gemm(runtime.blocking(), alpha, a, b, beta, c, y, math).get();
}

/// C = alpha A B + beta C, for each item of C. Batches are never distributed.
/// @param a,b Their items are m x k and k x n. Their dimensions broadcast to C's by NumPy's rules.
///     An adjoint must be of a matrix with C's layout.
/// @param c Its items are m x n, and must not overlap each other or an input. Overwritten.
template <class A, class B, ProductOf<detail::EntryOf<A>> Out>
requires std::same_as<detail::EntryOf<A>, detail::EntryOf<B>>
void gemm(const Runtime& runtime, Compute<Out> alpha, const Batch<A>& a, const Batch<B>& b,
          Compute<Out> beta, const Batch<Matrix<Out>>& c, Math math = Math::exact) {
    async::gemm(runtime.blocking(), alpha, a, b, beta, c, math).get();
}

// ---- Copies, norms and fills ----

/// B = A, rounded to B's type. Their layouts and distributions may differ.
/// @param a Real if B is real, and complex if B is complex.
/// @param b Of A's shape. Overwritten.
template <class From, ConversionOf<From> To>
void copy(const Runtime& runtime, const ConstMatrix<From>& a, const Matrix<To>& b) {
    async::copy(runtime.blocking(), a, b).get();
}

/// As copy(), but an A with one row or one column is repeated along that dimension of B.
/// @param a Each of its dimensions is B's, or 1.
/// @param b Overwritten.
template <class From, ConversionOf<From> To>
void expand(const Runtime& runtime, const ConstMatrix<From>& a, const Matrix<To>& b) {
    async::expand(runtime.blocking(), a, b).get();
}

/// Spreads one rank's local matrix over a distributed one. Types convert as in copy().
/// @param local On the root, it has the whole matrix. On other ranks, only its type is read.
/// @param root One of the runtime's ranks, and the same on all.
/// @param distributed Of the same shape. Overwritten.
template <class From, ConversionOf<From> To>
void scatter(const Runtime& runtime, const ConstMatrix<From>& local, int root,
             const Matrix<To>& distributed) {
    async::scatter(runtime, local, root, distributed).get();
}

/// Collects a distributed matrix in one rank's local one. Types convert as in copy().
/// @param distributed Of any shape.
/// @param root One of the runtime's ranks, and the same on all.
/// @param local On the root, it has the same shape, and is overwritten. On other ranks, only its
///     type is read.
template <class From, ConversionOf<From> To>
void gather(const Runtime& runtime, const ConstMatrix<From>& distributed, int root,
            const Matrix<To>& local) {
    async::gather(runtime, distributed, root, local).get();
}

/// A norm of A.
/// @param kind The largest magnitude, column sum or row sum, or Frobenius's norm.
/// @param a Of any shape.
/// @return The norm, on every rank. It is NaN if any entry is.
template <Scalar T>
double norm(const Runtime& runtime, Norm kind, const ConstMatrix<T>& a) {
    return async::norm(runtime.blocking(), kind, a).get();
}

/// A(i, j) = entry(i, j).
/// @param a Of any shape and type. Overwritten.
/// @param entry It gets the row and the column in the whole view, counted from 0. Several threads
///     call it at once. It cannot make a call. If it throws, the task fails.
template <Entry T>
void fill(const Runtime& runtime, const Matrix<T>& a,
          std::type_identity_t<std::function<T(Index, Index)>> entry) {
    async::fill(runtime, a, std::move(entry)).get();
}

/// Fills A with random numbers. Each depends on the seed and its position in the view alone.
/// @param a Of any shape and type. Overwritten.
/// @param random The distribution and the seed.
template <Entry T>
void fill_random(const Runtime& runtime, const Matrix<T>& a, Random random) {
    async::fill_random(runtime.blocking(), a, random).get();
}

/// B = some rows and columns of a sparse matrix.
/// @param a Only those rows are read, before the call returns. A malformed one is refused. For a
///     distributed B, every rank gives the same A.
/// @param rows,cols Within A.
/// @param b It has so many rows and columns. Overwritten.
template <Scalar T, class Int>
void slice(const Runtime& runtime, const Csr<T, Int>& a, Range rows, Range cols,
           const Matrix<T>& b) {
    async::slice(runtime, a, rows, cols, b).get();
}

/// A distributed matrix of zeros, whose host memory lasts as long as any view of it. All ranks call
/// it, with the same arguments.
/// @param rows,cols Of the whole matrix.
/// @param spread How it is dealt to the ranks.
template <Entry T>
Matrix<T> distributed(const Runtime& runtime, Index rows, Index cols, const BlockCyclic& spread) {
    return Matrix<T>(
        detail::allocate(runtime, rows, cols, spread, sizeof(T), detail::type_name<T>));
}

}  // namespace inlay
