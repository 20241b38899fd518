#pragma once

#include "interfaces/routines/cholesky.hpp"
#include "interfaces/routines/condition.hpp"
#include "interfaces/routines/eigen.hpp"
#include "interfaces/routines/gemm.hpp"
#include "interfaces/routines/inverse.hpp"
#include "interfaces/routines/ldl.hpp"
#include "interfaces/routines/lu.hpp"
#include "interfaces/routines/qr.hpp"
#include "interfaces/routines/svd.hpp"
#include "interfaces/routines/symm.hpp"
#include "interfaces/routines/syrk.hpp"
#include "interfaces/routines/trsm.hpp"

/// The routines of one type, as (name, description). GEMM may have two.
#define INLAY_ROUTINES_OF_ONE_TYPE(APPLY) \
    APPLY(trsm, Trsm)                     \
    APPLY(trmm, Trmm)                     \
    APPLY(syrk, Syrk)                     \
    APPLY(herk, Herk)                     \
    APPLY(syr2k, Syr2k)                   \
    APPLY(her2k, Her2k)                   \
    APPLY(symm, Symm)                     \
    APPLY(hemm, Hemm)                     \
    APPLY(getrf, Getrf)                   \
    APPLY(getrs, Getrs)                   \
    APPLY(gesv, Gesv)                     \
    APPLY(potrf, Potrf)                   \
    APPLY(potrs, Potrs)                   \
    APPLY(posv, Posv)                     \
    APPLY(getri, Getri)                   \
    APPLY(potri, Potri)                   \
    APPLY(trtri, Trtri)                   \
    APPLY(trtrs, Trtrs)                   \
    APPLY(geqrf, Geqrf)                   \
    APPLY(ormqr, Ormqr)                   \
    APPLY(orgqr, Orgqr)                   \
    APPLY(gels, Gels)                     \
    APPLY(heev, Heev)                     \
    APPLY(heevx, Heevx)                   \
    APPLY(hegst, Hegst)                   \
    APPLY(hegv, Hegv)                     \
    APPLY(hegvx, Hegvx)                   \
    APPLY(svd, Svd)                       \
    APPLY(polar, Polar)                   \
    APPLY(gelsd, Gelsd)                   \
    APPLY(gecon, Gecon)                   \
    APPLY(pocon, Pocon)                   \
    APPLY(trcon, Trcon)                   \
    APPLY(sytrf, Sytrf)                   \
    APPLY(hetrf, Hetrf)                   \
    APPLY(sytrs, Sytrs)                   \
    APPLY(hetrs, Hetrs)                   \
    APPLY(sysv, Sysv)                     \
    APPLY(hesv, Hesv)                     \
    APPLY(sycon, Sycon)                   \
    APPLY(hecon, Hecon)

/// All routines of BLAS and LAPACK. Each has a C function, symbols in LAPACK's drop-in and a
/// benchmark, or Inlay does not build. `compare` and the simulator offer them all.
#define INLAY_FOR_EACH_ROUTINE(APPLY) APPLY(gemm, Gemm) INLAY_ROUTINES_OF_ONE_TYPE(APPLY)

namespace inlay::routines {

#define INLAY_NAME(name, Description) #name,
inline constexpr std::array names{INLAY_FOR_EACH_ROUTINE(INLAY_NAME)};
#undef INLAY_NAME

/// Calls `visit` with a value of the named routine's description for T, if it is in the list.
template <class T, class Visit>
void with_routine(std::string_view wanted, Visit visit) {
// NOLINTBEGIN(bugprone-macro-parentheses)
#define INLAY_VISIT(listed, Description) \
    if (wanted == #listed || wanted == Description<T>::name) visit(Description<T>{});
    // NOLINTEND(bugprone-macro-parentheses)
    INLAY_FOR_EACH_ROUTINE(INLAY_VISIT)
#undef INLAY_VISIT
}

}  // namespace inlay::routines
