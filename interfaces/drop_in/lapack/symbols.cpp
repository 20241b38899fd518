// What libinlay_lapack.so exports, with the signatures that ScaLAPACK's drop-in does not share.

#include "interfaces/drop_in/common/export.hpp"
#include "interfaces/drop_in/common/signatures.hpp"
#include "interfaces/drop_in/lapack/caller.hpp"

namespace inlay::drop_in {

using lapack::Caller;

namespace signatures {

template <class Routine>
bool getri(auto& caller, Size n, Stored a, Pivots pivots, Workspace work, Info info) {
    caller.needs(work, n, n);
    return caller.offer(Routine{}, {a(n, n)}, info, pivots);
}

template <class Routine>
bool trtri(auto& caller, Triangle triangle, Diagonal diagonal, Size n, Stored a, Info info) {
    return caller.offer(Routine{triangle, diagonal}, {a(n, n)}, info);
}

template <class Routine>
bool trtrs(auto& caller, Triangle triangle, Op op, Diagonal diagonal, Size n, Size nrhs, Stored a,
           Stored b, Info info) {
    return caller.offer(Routine{triangle, op, diagonal}, {a(n, n), b(n, nrhs)}, info);
}

/// QR's routines take T for real matrices and C for complex ones, and not the other.
template <class Routine>
bool is_plain_or_adjoint(Op op) {
    const bool complex = type_named(Routine::operands.front().type) >= Type::c;
    return op != (complex ? Op::transpose : Op::adjoint);
}

template <class Routine, class Span = decltype(Routine::tau)>
Span tau_at(void* tau, Size count) {
    return {static_cast<Span::pointer>(tau), std::size_t(std::max<Size>(0, count))};
}

template <class Routine>
bool geqrf(auto& caller, Size m, Size n, Stored a, void* tau, Workspace work, Info info) {
    // LAPACK's releases differ on whether this is enough.
    if (m == 0 && work.size > 0 && work.size < n) return false;
    caller.needs(work, n, std::min(m, n));
    return caller.offer(Routine{tau_at<Routine>(tau, std::min(m, n))}, {a(m, n)}, info);
}

template <class Routine>
bool ormqr(auto& caller, Side side, Op op, Size m, Size n, Size k, Stored a, void* tau, Stored c,
           Workspace work, Info info) {
    const Size order = side == Side::left ? m : n;
    caller.require(is_plain_or_adjoint<Routine>(op), 2);
    caller.require(k <= order, 5);
    caller.needs(work, side == Side::left ? n : m, k);
    return caller.offer(Routine{side, op, tau_at<Routine>(tau, k)}, {a(order, k), c(m, n)}, info);
}

template <class Routine>
bool orgqr(auto& caller, Size m, Size n, Size k, Stored a, void* tau, Workspace work, Info info) {
    caller.require(n <= m, 2);
    caller.require(k <= n, 3);
    caller.needs(work, n, k);
    return caller.offer(Routine{tau_at<Routine>(tau, k)}, {a(m, n)}, info);
}

template <class Routine>
bool gels(auto& caller, Op op, Size m, Size n, Size nrhs, Stored a, Stored b, Workspace work,
          Info info) {
    const Size order = std::min(m, n);
    caller.require(is_plain_or_adjoint<Routine>(op), 1);
    caller.needs(work, order + std::max(order, nrhs), order);
    return caller.offer(Routine{op}, {a(m, n), b(std::max(m, n), nrhs)}, info);
}

}  // namespace signatures

// Each symbol has four names. Python's wheels carry an OpenBLAS whose symbols start with `scipy_`.
// Those of NumPy and Julia have 64-bit integers, and end in `64_`.
#define IN_ALL_NAMINGS(symbol, ...)                          \
    INLAY_SYMBOL(symbol, usual, false, __VA_ARGS__)          \
    INLAY_SYMBOL(scipy_##symbol, marked, false, __VA_ARGS__) \
    INLAY_SYMBOL(symbol##64_, marked, true, __VA_ARGS__)     \
    INLAY_SYMBOL(scipy_##symbol##64_, marked, true, __VA_ARGS__)
#define IN_FORTRAN(letter, T, symbol, name, Description, signature, count)       \
    IN_ALL_NAMINGS(letter##symbol##_, FORTRAN, name##_counts[int(Type::letter)], \
                   (signatures::signature<routines::Description<T>, Caller>), count)
#define IN_CBLAS(letter, T, name, Description, signature, count)                  \
    IN_ALL_NAMINGS(cblas_##letter##name, CBLAS, name##_counts[int(Type::letter)], \
                   (signatures::signature<routines::Description<T>, Caller>), count)

#define EXPORT_BLAS(TYPES, name, ...)                          \
    Counts name##_counts;                                      \
    INLAY_##TYPES##_TYPES(IN_FORTRAN, name, name, __VA_ARGS__) \
        INLAY_##TYPES##_TYPES(IN_CBLAS, name, __VA_ARGS__)
#define EXPORT_RENAMED(name, complex_name, ...)           \
    Counts name##_counts;                                 \
    INLAY_REAL_TYPES(IN_FORTRAN, name, name, __VA_ARGS__) \
    INLAY_COMPLEX_TYPES(IN_FORTRAN, complex_name, name, __VA_ARGS__)
#define EXPORT(name, ...) EXPORT_RENAMED(name, name, __VA_ARGS__)

// The name, the description, the signature, and how many arguments the Fortran symbol has.
EXPORT_BLAS(ALL, gemm, Gemm, gemm, 13)
EXPORT_BLAS(ALL, trsm, Trsm, trsm, 11)
EXPORT_BLAS(ALL, trmm, Trmm, trsm, 11)
EXPORT_BLAS(ALL, syrk, Syrk, syrk, 10)
EXPORT_BLAS(COMPLEX, herk, Herk, syrk, 10)
EXPORT_BLAS(ALL, syr2k, Syr2k, syr2k, 12)
EXPORT_BLAS(COMPLEX, her2k, Her2k, syr2k, 12)
EXPORT_BLAS(ALL, symm, Symm, symm, 12)
EXPORT_BLAS(COMPLEX, hemm, Hemm, symm, 12)
EXPORT(getrf, Getrf, getrf, 6)
EXPORT(getrs, Getrs, getrs, 9)
EXPORT(gesv, Gesv, gesv, 8)
EXPORT(potrf, Potrf, potrf, 5)
EXPORT(potrs, Potrs, potrs, 8)
EXPORT(posv, Posv, potrs, 8)
EXPORT(getri, Getri, getri, 7)
EXPORT(potri, Potri, potrf, 5)
EXPORT(trtri, Trtri, trtri, 6)
EXPORT(trtrs, Trtrs, trtrs, 10)
EXPORT(geqrf, Geqrf, geqrf, 8)
EXPORT_RENAMED(ormqr, unmqr, Ormqr, ormqr, 13)
EXPORT_RENAMED(orgqr, ungqr, Orgqr, orgqr, 9)
EXPORT(gels, Gels, gels, 11)

}  // namespace inlay::drop_in
