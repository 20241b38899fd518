// What libinlay_lapack.so exports, with the signatures that ScaLAPACK's drop-in does not share.

#include "interfaces/drop_in/common/export.hpp"
#include "interfaces/drop_in/common/signatures.hpp"
#include "interfaces/drop_in/lapack/caller.hpp"
#include "interfaces/drop_in/lapack/condition.hpp"
#include "interfaces/drop_in/lapack/eigen.hpp"
#include "interfaces/drop_in/lapack/namings.hpp"
#include "interfaces/drop_in/lapack/svd.hpp"

namespace inlay::drop_in {

using lapack::Caller;
using signatures::Driver;

namespace signatures {

template <class Routine>
bool getri(auto& caller, Size n, Stored a, Pivots pivots, Workspace work, Info info) {
    caller.workspaces.add(work, n, n);
    return caller.offer(Routine{}, {a(n, n)}, info, pivots);
}

template <class Routine>
bool trtrs(auto& caller, Triangle triangle, Op op, Diagonal diagonal, Size n, Size nrhs, Stored a,
           Stored b, Info info) {
    return caller.offer(Routine{triangle, op, diagonal}, {a(n, n), b(n, nrhs)}, info);
}

/// QR's routines take T for real matrices and C for complex ones, and not the other.
template <class Routine>
bool is_plain_or_adjoint(Op op) {
    const bool complex = type_of<Routine> >= Type::c;
    return op != (complex ? Op::transpose : Op::adjoint);
}

template <class Routine>
using Tau = decltype(Routine::tau);

template <class Routine>
bool geqrf(auto& caller, Size m, Size n, Stored a, void* tau, Workspace work, Info info) {
    // LAPACK's releases differ on whether this is enough.
    if (m == 0 && work.size > 0 && work.size < n) return false;
    caller.workspaces.add(work, n, std::min(m, n));
    return caller.offer(Routine{list_at<Tau<Routine>>(tau, std::min(m, n))}, {a(m, n)}, info);
}

template <class Routine>
bool ormqr(auto& caller, Side side, Op op, Size m, Size n, Size k, Stored a, void* tau, Stored c,
           Workspace work, Info info) {
    const Size order = side == Side::left ? m : n;
    caller.require(is_plain_or_adjoint<Routine>(op), 2);
    caller.require(k <= order, 5);
    caller.workspaces.add(work, side == Side::left ? n : m, k);
    return caller.offer(Routine{side, op, list_at<Tau<Routine>>(tau, k)}, {a(order, k), c(m, n)},
                        info);
}

template <class Routine>
bool orgqr(auto& caller, Size m, Size n, Size k, Stored a, void* tau, Workspace work, Info info) {
    caller.require(n <= m, 2);
    caller.require(k <= n, 3);
    caller.workspaces.add(work, n, k);
    return caller.offer(Routine{list_at<Tau<Routine>>(tau, k)}, {a(m, n)}, info);
}

template <class Routine>
bool gels(auto& caller, Op op, Size m, Size n, Size nrhs, Stored a, Stored b, Workspace work,
          Info info) {
    const Size order = std::min(m, n);
    caller.require(is_plain_or_adjoint<Routine>(op), 1);
    caller.workspaces.add(work, order + std::max(order, nrhs), order);
    return caller.offer(Routine{op}, {a(m, n), b(std::max(m, n), nrhs)}, info);
}

template <class Routine>
bool sytrf(auto& caller, Triangle triangle, Size n, Stored a, Pivots pivots, Workspace work,
           Info info) {
    caller.workspaces.add(work, 1);
    return caller.offer(Routine{triangle}, {a(n, n)}, info, pivots);
}

template <class Routine>
bool sytrs(auto& caller, Triangle triangle, Size n, Size nrhs, Stored a, Pivots pivots, Stored b,
           Info info) {
    return caller.offer(Routine{triangle}, {a(n, n), b(n, nrhs)}, info, pivots);
}

template <class Routine>
bool sysv(auto& caller, Triangle triangle, Size n, Size nrhs, Stored a, Pivots pivots, Stored b,
          Workspace work, Info info) {
    caller.workspaces.add(work, 1);
    return sytrs<Routine>(caller, triangle, n, nrhs, a, pivots, b, info);
}

}  // namespace signatures

#define IN_FORTRAN(letter, T, name, Description, signature, count)                     \
    INLAY_COUNT(letter##name, false)                                                   \
    INLAY_IN_ALL_NAMINGS(INLAY_SYMBOL, letter##name##_, FORTRAN, letter##name##_count, \
                         (signatures::signature<routines::Description<T>, Caller>), count)
#define IN_CBLAS(letter, T, name, Description, signature, count)                          \
    INLAY_IN_ALL_NAMINGS(INLAY_SYMBOL, cblas_##letter##name, CBLAS, letter##name##_count, \
                         (signatures::signature<routines::Description<T>, Caller>), count)

#define EXPORT(TYPES, name, ...)                           \
    [[maybe_unused]] constexpr bool exports_##name = true; \
    INLAY_##TYPES##_TYPES(IN_FORTRAN, name, __VA_ARGS__)
/// For a routine whose real and complex symbols differ in their numbers of arguments.
#define EXPORT_WITH_COUNTS(name, Description, real_count, complex_count) \
    EXPORT(REAL, name, Description, name, real_count)                    \
    INLAY_COMPLEX_TYPES(IN_FORTRAN, name, Description, name, complex_count)
#define EXPORT_BLAS(TYPES, ...) \
    EXPORT(TYPES, __VA_ARGS__) INLAY_##TYPES##_TYPES(IN_CBLAS, __VA_ARGS__)

// The types, the name, the description, the signature, and how many arguments the Fortran symbol
// has.
EXPORT_BLAS(ALL, gemm, Gemm, gemm, 13)
EXPORT_BLAS(ALL, trsm, Trsm, trsm, 11)
EXPORT_BLAS(ALL, trmm, Trmm, trsm, 11)
EXPORT_BLAS(ALL, syrk, Syrk, syrk, 10)
EXPORT_BLAS(COMPLEX, herk, Herk, syrk, 10)
EXPORT_BLAS(ALL, syr2k, Syr2k, syr2k, 12)
EXPORT_BLAS(COMPLEX, her2k, Her2k, syr2k, 12)
EXPORT_BLAS(ALL, symm, Symm, symm, 12)
EXPORT_BLAS(COMPLEX, hemm, Hemm, symm, 12)
EXPORT(ALL, getrf, Getrf, getrf, 6)
EXPORT(ALL, getrs, Getrs, getrs, 9)
EXPORT(ALL, gesv, Gesv, gesv, 8)
EXPORT(ALL, potrf, Potrf, potrf, 5)
EXPORT(ALL, potrs, Potrs, potrs, 8)
EXPORT(ALL, posv, Posv, potrs, 8)
EXPORT(ALL, getri, Getri, getri, 7)
EXPORT(ALL, potri, Potri, potrf, 5)
EXPORT(ALL, trtri, Trtri, trtri, 6)
EXPORT(ALL, trtrs, Trtrs, trtrs, 10)
EXPORT(ALL, geqrf, Geqrf, geqrf, 8)
EXPORT(REAL, ormqr, Ormqr, ormqr, 13)
EXPORT(COMPLEX, unmqr, Ormqr, ormqr, 13)
EXPORT(REAL, orgqr, Orgqr, orgqr, 9)
EXPORT(COMPLEX, ungqr, Orgqr, orgqr, 9)
EXPORT(ALL, gels, Gels, gels, 11)
EXPORT(REAL, syev, Heev, Eigen<Driver::ev>::all, 9)
EXPORT(COMPLEX, heev, Heev, Eigen<Driver::ev>::all, 10)
EXPORT(REAL, syevd, Heev, Eigen<Driver::evd>::all, 11)
EXPORT(COMPLEX, heevd, Heev, Eigen<Driver::evd>::all, 13)
EXPORT(REAL, syevr, Heevx, Eigen<Driver::evr>::some, 21)
EXPORT(COMPLEX, heevr, Heevx, Eigen<Driver::evr>::some, 23)
EXPORT(REAL, syevx, Heevx, Eigen<Driver::evx>::some, 20)
EXPORT(COMPLEX, heevx, Heevx, Eigen<Driver::evx>::some, 21)
EXPORT(REAL, sygv, Hegv, Eigen<Driver::ev>::all, 12)
EXPORT(COMPLEX, hegv, Hegv, Eigen<Driver::ev>::all, 13)
EXPORT(REAL, sygvd, Hegv, Eigen<Driver::evd>::all, 14)
EXPORT(COMPLEX, hegvd, Hegv, Eigen<Driver::evd>::all, 16)
EXPORT(REAL, sygvx, Hegvx, Eigen<Driver::evx>::some, 23)
EXPORT(COMPLEX, hegvx, Hegvx, Eigen<Driver::evx>::some, 24)
EXPORT(REAL, sygst, Hegst, hegst, 8)
EXPORT(COMPLEX, hegst, Hegst, hegst, 8)
EXPORT(ALL, gecon, Gecon, gecon, 9)
EXPORT(ALL, pocon, Pocon, pocon, 9)
EXPORT(ALL, trcon, Trcon, trcon, 10)
EXPORT_WITH_COUNTS(gesvd, Svd, 14, 15)
EXPORT_WITH_COUNTS(gesdd, Svd, 14, 15)
EXPORT_WITH_COUNTS(gelsd, Gelsd, 14, 15)
EXPORT_WITH_COUNTS(gelss, Gelsd, 13, 14)
EXPORT(ALL, sytrf, Sytrf, sytrf, 8)
EXPORT(COMPLEX, hetrf, Hetrf, sytrf, 8)
EXPORT(ALL, sytrs, Sytrs, sytrs, 9)
EXPORT(COMPLEX, hetrs, Hetrs, sytrs, 9)
EXPORT(ALL, sysv, Sysv, sysv, 11)
EXPORT(COMPLEX, hesv, Hesv, sysv, 11)
EXPORT_WITH_COUNTS(sycon, Sycon, 10, 9)
EXPORT(COMPLEX, hecon, Hecon, sycon, 9)

constexpr bool exports_svd = exports_gesvd;
constexpr bool exports_polar = true;  // LAPACK has no such routine
#define REQUIRE_EXPORT(name, Description) static_assert(exports_##name);
INLAY_FOR_EACH_ROUTINE(REQUIRE_EXPORT)

}  // namespace inlay::drop_in
