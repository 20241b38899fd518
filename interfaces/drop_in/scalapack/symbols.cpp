// What libinlay_scalapack.so exports.

#include "interfaces/drop_in/common/export.hpp"
#include "interfaces/drop_in/common/signatures.hpp"
#include "interfaces/drop_in/scalapack/caller.hpp"
#include "interfaces/drop_in/scalapack/eigen.hpp"
#include "interfaces/drop_in/scalapack/svd.hpp"

#define EXPORT_FOR(letter, T, name, Description, signature, count)                   \
    INLAY_COUNT(p##letter##name, false)                                              \
    INLAY_SYMBOL(p##letter##name##_, usual, false, FORTRAN, p##letter##name##_count, \
                 (signatures::signature<routines::Description<T>, Caller>), count)
#define EXPORT(TYPES, ...) INLAY_##TYPES##_TYPES(EXPORT_FOR, __VA_ARGS__)

namespace inlay::drop_in {

using scalapack::Caller;
using signatures::Driver;

// The types, the name, the description, the signature, and how many arguments the symbol has.
EXPORT(ALL, gemm, Gemm, gemm, 19)
EXPORT(ALL, trsm, Trsm, trsm, 15)
EXPORT(ALL, trmm, Trmm, trsm, 15)
EXPORT(ALL, syrk, Syrk, syrk, 14)
EXPORT(COMPLEX, herk, Herk, syrk, 14)
EXPORT(ALL, syr2k, Syr2k, syr2k, 18)
EXPORT(COMPLEX, her2k, Her2k, syr2k, 18)
EXPORT(ALL, symm, Symm, symm, 18)
EXPORT(COMPLEX, hemm, Hemm, symm, 18)
EXPORT(ALL, getrf, Getrf, getrf, 8)
EXPORT(ALL, getrs, Getrs, getrs, 13)
EXPORT(ALL, gesv, Gesv, gesv, 12)
EXPORT(ALL, potrf, Potrf, potrf, 7)
EXPORT(ALL, potrs, Potrs, potrs, 12)
EXPORT(ALL, posv, Posv, potrs, 12)
EXPORT(ALL, trtri, Trtri, trtri, 8)
EXPORT(REAL, syev, Heevx, Eigen<Driver::ev>::all, 15)
EXPORT(COMPLEX, heev, Heevx, Eigen<Driver::ev>::all, 17)
EXPORT(REAL, syevd, Heevx, Eigen<Driver::evd>::all, 17)
EXPORT(COMPLEX, heevd, Heevx, Eigen<Driver::evd>::all, 19)
EXPORT(REAL, syevx, Heevx, Eigen<Driver::evx>::some, 29)
EXPORT(COMPLEX, heevx, Heevx, Eigen<Driver::evx>::some, 31)
EXPORT(REAL, sygvx, Hegvx, Eigen<Driver::evx>::some, 34)
EXPORT(COMPLEX, hegvx, Hegvx, Eigen<Driver::evx>::some, 36)
EXPORT(REAL, sygst, Hegst, hegst, 13)
EXPORT(COMPLEX, hegst, Hegst, hegst, 13)
EXPORT(REAL, gesvd, Svd, gesvd, 20)
EXPORT(COMPLEX, gesvd, Svd, gesvd, 21)
#undef EXPORT

}  // namespace inlay::drop_in
