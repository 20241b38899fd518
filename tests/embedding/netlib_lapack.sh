#!/usr/bin/env bash
# Netlib's tester of LAPACK's linear equation routines, on the paths GE, TR, PO, SY, HE, QR and LS.
# It may report no failure that it does not report without Inlay. Without --all, the last five run
# in fewer sizes, and in two precisions.
#
#   netlib_lapack.sh LIBINLAY_LAPACK [--all] [PRECISION...]
library=$(realpath "$1")
shift
all=
[[ ${1:-} != --all ]] || { all=yes && shift; }
# shellcheck source=tests/embedding/common.sh
source "$(dirname "$0")/common.sh"
need "$netlib/lapack/xlintstd" liblapack-test

# Each failed case, without its ratio, and each error exit that went wrong.
failures() {
    { grep -E 'test *\( *[0-9]+\)|\*\*\*' "$1" || true; } | sed -E 's/\) *=.*/)/' | sort -u
}

# check PRECISION PATHS EDIT_OF_THE_INPUT
check() {
    sed -E -e "/^${1^^}[A-Z][A-Z0-9]( |$)/ { /^.($2)/! d }" -e "$3" "$netlib/lapack/${1}test.in" > input
    "$netlib/lapack/xlintst$1" < input > stock
    tiling "$library" "$netlib/lapack/xlintst$1" < input > tiled 2> log || fail "xlintst$1" tiled log
    expect tiled "End of tests"
    grep -E "tests run|error exits|failed to pass" tiled
    echo "$(failures tiled | wc -l) failures, and $(failures stock | wc -l) without Inlay"
    comm -13 <(failures stock) <(failures tiled) > new
    [[ ! -s new ]] || fail "xlintst$1 has new failures" new
}

fewer_sizes='s/^7( +Number of values of [MN])$/3\1/; s/^[0-9 ]+( Values of [MN] )/0 3 10\1/
    s/^[0-9]+( +Number of values of (NB|NRHS))$/1\1/'
[[ $# -gt 0 ]] || set -- s d c z
for p in "$@"; do
    check "$p" "GE|TR" ""
    # The others are the error exits.
    for routine in gemm trmm getrf getrs gesv getri trtri; do expect_tiled log "$p$routine" 5; done
    for routine in trtrs gecon trcon; do expect_tiled log "$p$routine" 7; done
    [[ -n $all || $p == [dc] ]] || continue

    check "$p" "PO|SY|HE|QR|LS" "$([[ -n $all ]] || echo "$fewer_sizes")"
    for routine in potrf potrs posv potri pocon; do expect_tiled log "$p$routine" 5; done
    for family in sy $([[ $p == [sd] ]] || echo he); do
        for routine in trf trs sv con; do expect_tiled log "$p$family$routine" 7; done
    done
    family=$([[ $p == [sd] ]] && echo or || echo un)
    for routine in geqrf "${family}mqr" "${family}gqr" gels gelsd gelss; do
        expect_tiled log "$p$routine" 16
    done
done
