// What libinlay_scalapack.so exports.

#include "interfaces/drop_in/common/export.hpp"
#include "interfaces/drop_in/common/signatures.hpp"
#include "interfaces/drop_in/scalapack/caller.hpp"

#define EXPORT_FOR(letter, T, name, Description, signature, count)                            \
    INLAY_SYMBOL(p##letter##name##_, usual, false, FORTRAN, name##_counts[int(Type::letter)], \
                 (signatures::signature<routines::Description<T>, Caller>), count)
#define EXPORT(TYPES, name, ...) \
    Counts name##_counts;        \
    INLAY_##TYPES##_TYPES(EXPORT_FOR, name, __VA_ARGS__)

namespace inlay::drop_in {

using scalapack::Caller;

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
#undef EXPORT

}  // namespace inlay::drop_in
