#pragma once
// Each routine of `inlay::async` returns at once, and has a twin in `inlay` that waits. Calls take
// effect in the order in which they are made. A call's operands are all local, or all distributed
// and the call collective. Bad arguments throw before anything is written.
//
// Most routines are in blas_and_lapack.hpp.

#include <algorithm>
#include <functional>
#include <span>

#include "inlay/matrix.hpp"
#include "inlay/runtime.hpp"

namespace inlay {

struct LuStatus {
    Index info = 0;  ///< As LAPACK's: the first column with a zero pivot, counted from 1, or 0.
    [[nodiscard]] bool singular() const { return info != 0; }
};

/// Of a routine that divides by a triangle's diagonal. `info` is the first zero there.
using SolveStatus = LuStatus;

struct CholeskyStatus {
    Index info = 0;  ///< As LAPACK's: the order of the first minor that is not positive, or 0.
    [[nodiscard]] bool positive_definite() const { return info == 0; }
};

struct RankStatus {
    Index rank = 0;  ///< How many singular values were not taken for zero.
};

struct ConditionStatus {
    double rcond = 0;  ///< An estimate of 1 / (norm(A) norm(inverse(A))). It is 0 if A is singular.
};

/// The factors of QR's reflectors. A vector or an array converts to it.
template <class T>
using Tau = std::type_identity_t<std::span<T>>;

/// Room for a matrix's eigenvalues, which are real. A vector or an array converts to it.
template <class T>
using Eigenvalues = std::span<decltype(std::real(T()))>;

template <class T>
using SingularValues = Eigenvalues<T>;

struct MixedStatus : LuStatus {
    int iterations = 0;      ///< GMRES's, for the right-hand side that took most.
    bool fell_back = false;  ///< The answer is from factors in FP64. docs/solvers.md says when.
};

template <class T>
concept InDoubles = std::same_as<T, double> || std::same_as<T, std::complex<double>>;

/// Complex entries get two independent numbers.
struct Random {
    enum class Kind { uniform, normal };
    Kind kind = Kind::uniform;
    std::uint64_t seed = 0;
    double offset = 0;
    double scale = 1;

    static Random uniform(std::uint64_t seed, double low = 0, double high = 1) {
        return {Kind::uniform, seed, low, high - low};
    }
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

template <bool Waits>
struct Twin {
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

/// It refers to what it was made from.
struct BatchView {
    View first;
    std::span<const Index> dims;
    std::span<const Index> strides;
    std::span<const void* const> pointers{};
};

template <class MatrixType>
BatchView untyped(const Batch<MatrixType>& batch) {
    return {batch.first.untyped(), batch.dims, batch.strides, batch.pointers};
}

template <class In, class Out>
Future<> gemm_batched(const Runtime& runtime, Compute<Out> alpha, const BatchView& a,
                      const BatchView& b, Compute<Out> beta, const BatchView& c, Math math);

template <class T>
T entry_of(const ConstMatrix<T>&);
template <class MatrixType>
using EntryOf = decltype(entry_of(std::declval<MatrixType>()));

View allocate(const Runtime& runtime, Index rows, Index cols, const BlockCyclic& spread,
              std::size_t entry_bytes, const char* type);
}  // namespace detail

namespace async {

template <class Result = void>
using Returned = Future<Result>;
using Twin = detail::Twin<false>;
#include "inlay/blas_and_lapack.hpp"

/// C = alpha A B + beta C. An alpha of 0 leaves A and B unread, and a beta of 0 leaves C unread.
template <class In, ProductOf<In> Out>
Future<> gemm(const Runtime& runtime, Compute<Out> alpha, const ConstMatrix<In>& a,
              const ConstMatrix<In>& b, Compute<Out> beta, const Matrix<Out>& c,
              Math math = Math::exact);

/// Y = alpha A B + beta C, where C is 1 x 1, a row, a column, or has Y's shape.
template <class In, ProductOf<In> Out>
Future<> gemm(const Runtime& runtime, Compute<Out> alpha, const ConstMatrix<In>& a,
              const ConstMatrix<In>& b, Compute<Out> beta, const ConstMatrix<Out>& c,
              const Matrix<Out>& y, Math math = Math::exact);

/// GEMM for each item of C. The dimensions of A and B broadcast to C's by NumPy's rules. Local.
template <class A, class B, ProductOf<detail::EntryOf<A>> Out>
requires std::same_as<detail::EntryOf<A>, detail::EntryOf<B>> Future<> gemm(
    const Runtime& runtime, Compute<Out> alpha, const Batch<A>& a, const Batch<B>& b,
    Compute<Out> beta, const Batch<Matrix<Out>>& c, Math math = Math::exact) {
    using detail::untyped;
    return detail::gemm_batched<detail::EntryOf<A>, Out>(runtime, alpha, untyped(a), untyped(b),
                                                         beta, untyped(c), math);
}

/// B = A, rounded to B's type. Their layouts and distributions may differ.
template <class From, ConversionOf<From> To>
Future<> copy(const Runtime& runtime, const ConstMatrix<From>& a, const Matrix<To>& b);

/// As copy, but an A with one row or one column is repeated along that dimension of B.
template <class From, ConversionOf<From> To>
Future<> expand(const Runtime& runtime, const ConstMatrix<From>& a, const Matrix<To>& b);

/// Spreads rank `root`'s local matrix over a distributed one. Other ranks' `local` is ignored.
template <class From, ConversionOf<From> To>
Future<> scatter(const Runtime& runtime, const ConstMatrix<From>& local, int root,
                 const Matrix<To>& distributed);

template <class From, ConversionOf<From> To>
Future<> gather(const Runtime& runtime, const ConstMatrix<From>& distributed, int root,
                const Matrix<To>& local);

/// NaN if any entry is. Every rank gets it.
template <Scalar T>
Future<double> norm(const Runtime& runtime, Norm kind, const ConstMatrix<T>& a);

/// A(i, j) = entry(i, j), by global indices. Several threads call `entry` at once.
template <Entry T>
Future<> fill(const Runtime& runtime, const Matrix<T>& a,
              std::type_identity_t<std::function<T(Index, Index)>> entry);

/// Each entry depends on the seed and its position in the view alone.
template <Entry T>
Future<> fill_random(const Runtime& runtime, const Matrix<T>& a, Random random);

/// B = those rows and columns of A. Only those rows are read and checked, before this returns.
/// For a distributed B, every rank gives the same A.
template <Scalar T, class Int>
Future<> slice(const Runtime& runtime, const Csr<T, Int>& a, Range rows, Range cols,
               const Matrix<T>& b);

}  // namespace async

// The twins that wait.

template <class Result = void>
using Returned = Result;
using Twin = detail::Twin<true>;
#include "inlay/blas_and_lapack.hpp"

template <class In, ProductOf<In> Out>
void gemm(const Runtime& runtime, Compute<Out> alpha, const ConstMatrix<In>& a,
          const ConstMatrix<In>& b, Compute<Out> beta, const Matrix<Out>& c,
          Math math = Math::exact) {
    async::gemm(runtime.blocking(), alpha, a, b, beta, c, math).get();
}
template <class In, ProductOf<In> Out>
void gemm(const Runtime& runtime, Compute<Out> alpha, const ConstMatrix<In>& a,
          const ConstMatrix<In>& b, Compute<Out> beta, const ConstMatrix<Out>& c,
          const Matrix<Out>& y, Math math = Math::exact) {
    async::gemm(runtime.blocking(), alpha, a, b, beta, c, y, math).get();
}
template <class A, class B, ProductOf<detail::EntryOf<A>> Out>
requires std::same_as<detail::EntryOf<A>, detail::EntryOf<B>>
void gemm(const Runtime& runtime, Compute<Out> alpha, const Batch<A>& a, const Batch<B>& b,
          Compute<Out> beta, const Batch<Matrix<Out>>& c, Math math = Math::exact) {
    async::gemm(runtime.blocking(), alpha, a, b, beta, c, math).get();
}
template <class From, ConversionOf<From> To>
void copy(const Runtime& runtime, const ConstMatrix<From>& a, const Matrix<To>& b) {
    async::copy(runtime.blocking(), a, b).get();
}
template <class From, ConversionOf<From> To>
void expand(const Runtime& runtime, const ConstMatrix<From>& a, const Matrix<To>& b) {
    async::expand(runtime.blocking(), a, b).get();
}
template <class From, ConversionOf<From> To>
void scatter(const Runtime& runtime, const ConstMatrix<From>& local, int root,
             const Matrix<To>& distributed) {
    async::scatter(runtime, local, root, distributed).get();
}
template <class From, ConversionOf<From> To>
void gather(const Runtime& runtime, const ConstMatrix<From>& distributed, int root,
            const Matrix<To>& local) {
    async::gather(runtime, distributed, root, local).get();
}
template <Scalar T>
double norm(const Runtime& runtime, Norm kind, const ConstMatrix<T>& a) {
    return async::norm(runtime.blocking(), kind, a).get();
}
template <Entry T>
void fill(const Runtime& runtime, const Matrix<T>& a,
          std::type_identity_t<std::function<T(Index, Index)>> entry) {
    async::fill(runtime, a, std::move(entry)).get();
}
template <Entry T>
void fill_random(const Runtime& runtime, const Matrix<T>& a, Random random) {
    async::fill_random(runtime.blocking(), a, random).get();
}
template <Scalar T, class Int>
void slice(const Runtime& runtime, const Csr<T, Int>& a, Range rows, Range cols,
           const Matrix<T>& b) {
    async::slice(runtime, a, rows, cols, b).get();
}

/// A distributed matrix of zeros that owns its host memory. Collective.
template <Entry T>
Matrix<T> distributed(const Runtime& runtime, Index rows, Index cols, const BlockCyclic& spread) {
    return Matrix<T>(
        detail::allocate(runtime, rows, cols, spread, sizeof(T), detail::type_name<T>));
}

}  // namespace inlay
