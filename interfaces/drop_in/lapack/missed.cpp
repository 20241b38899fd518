// The common routines of LAPACK that Inlay lacks. They are exported only so that a report can time
// them.

#include "interfaces/drop_in/common/export.hpp"
#include "interfaces/drop_in/common/settings.hpp"
#include "interfaces/drop_in/lapack/namings.hpp"

// Every argument of a Fortran subroutine is a word: an address, or a string's hidden length. So one
// signature serves all, with as many words as the longest here takes, zggsvd3. Those beyond a
// call's own are from its caller's frame, and are only copied.
#define WORD(number) void* argument_##number
#define WORDS INLAY_UP_TO_28(WORD)
#define SAME_WORDS INLAY_UP_TO_28(INLAY_ARGUMENT)

namespace inlay::drop_in {
namespace {

struct MissedSymbol;

/// It takes a word more than a symbol does, so that no symbol jumps to it: the words would then lie
/// in the frame of a caller that gave fewer, and could be written over.
using Subroutine = void(WORDS, MissedSymbol& symbol);
Subroutine find_and_time;

struct MissedSymbol {
    constexpr MissedSymbol(const char* name, Count& its_count) : next(name), count(its_count) {}

    Next<Subroutine> next;
    Count& count;
    std::atomic<Subroutine*> target = find_and_time;  ///< With no report, the next library's.
};

void find_and_time(WORDS, MissedSymbol& symbol) {
    Subroutine* const next = symbol.next.get();
    std::optional<MissedCall> call;
    if (settings().report) {
        call.emplace(symbol.count);
    } else {
        symbol.target = next;
    }
    next(SAME_WORDS, symbol);
}

}  // namespace

#define MISSED_SYMBOL(name, naming, wide, counter)               \
    extern "C" [[gnu::visibility("default")]] void name(WORDS) { \
        static constinit MissedSymbol symbol(#name, counter);    \
        symbol.target.load()(SAME_WORDS, symbol);                \
    }
#define MISSED_IN(letter, T, name)  \
    INLAY_COUNT(letter##name, true) \
    INLAY_IN_ALL_NAMINGS(MISSED_SYMBOL, letter##name##_, letter##name##_count)
#define ALL(name) INLAY_ALL_TYPES(MISSED_IN, name)
#define REAL(name) INLAY_REAL_TYPES(MISSED_IN, name)
#define COMPLEX(name) INLAY_COMPLEX_TYPES(MISSED_IN, name)
#define TWINS(real, complex) REAL(real) COMPLEX(complex)

// What NumPy, SciPy, scikit-learn, statsmodels, Octave and R call.
// clang-format off
// Nonsymmetric eigenproblems, Schur forms and Sylvester's equation.
ALL(geev) ALL(geevx) ALL(gees) ALL(geesx) ALL(gehrd) TWINS(orghr, unghr) ALL(hseqr) ALL(trevc)
ALL(trsen) ALL(trsyl) ALL(ggev) ALL(gges) ALL(gghrd) ALL(hgeqz) ALL(tgsen)
// Other orthogonal factorizations, least squares and SVDs.
ALL(geqp3) ALL(geqrt) ALL(gemqrt) ALL(gelqf) TWINS(orglq, unglq) TWINS(ormlq, unmlq) ALL(gerqf)
TWINS(orgrq, ungrq) ALL(gelsy) ALL(gglse) ALL(gebrd) ALL(gejsv) ALL(gesvdx) ALL(ggsvd3)
// Other dense solvers.
ALL(gesvx) ALL(posvx) ALL(sysvx) COMPLEX(hesvx) ALL(gerfs) ALL(sytri) COMPLEX(hetri) ALL(pstrf)
// Banded and tridiagonal matrices.
ALL(gbsv) ALL(gbtrf) ALL(gbtrs) ALL(pbsv) ALL(pbtrf) ALL(pbtrs) ALL(tbtrs) ALL(gtsv) ALL(gttrf)
ALL(gttrs) ALL(ptsv) TWINS(sbev, hbev) TWINS(sbevd, hbevd) TWINS(sbevx, hbevx) TWINS(sytrd, hetrd)
REAL(stev) REAL(stevd) REAL(stebz) ALL(stein) ALL(stemr)
// Packed matrices.
ALL(ppsv) ALL(pptrf) ALL(pptrs) ALL(pptri) ALL(spsv) ALL(sptrf) TWINS(spev, hpev) TWINS(spevd, hpevd)
// clang-format on

#undef ALL
#undef REAL
#undef COMPLEX

}  // namespace inlay::drop_in
