#pragma once

#include "interfaces/routines/gemm.hpp"
#include "interfaces/routines/lu.hpp"
#include "interfaces/routines/syrk.hpp"
#include "interfaces/routines/trsm.hpp"

/// The routines of BLAS and LAPACK, as (name, description). Each has a C function, symbols in both
/// drop-ins and a benchmark, or Inlay does not build. `compare` and the simulator offer them all.
#define INLAY_FOR_EACH_ROUTINE(APPLY) \
    APPLY(gemm, Gemm)                 \
    APPLY(trsm, Trsm)                 \
    APPLY(syrk, Syrk)                 \
    APPLY(herk, Herk)                 \
    APPLY(getrf, Getrf)               \
    APPLY(getrs, Getrs)               \
    APPLY(gesv, Gesv)

namespace inlay::routines {

#define INLAY_NAME(name, Description) #name,
inline constexpr std::array names{INLAY_FOR_EACH_ROUTINE(INLAY_NAME)};
#undef INLAY_NAME

/// Calls `visit` with a value of the named routine's description for T, if it is in the list.
template <class T, class Visit>
void with_routine(std::string_view wanted, Visit visit) {
#define INLAY_VISIT(name, Description) \
    if (wanted == #name) visit(Description<T>{});  // NOLINT(bugprone-macro-parentheses)
    INLAY_FOR_EACH_ROUTINE(INLAY_VISIT)
#undef INLAY_VISIT
}

}  // namespace inlay::routines
