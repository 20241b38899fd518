#!/usr/bin/env bash
# Netlib's tester of LAPACK's linear equation routines, on the paths GE, TR, PO, SY, HE, QR and LS.
# It may report no failure that it does not report without Inlay. Without --all, the last five run
# in fewer sizes, and in two precisions.
#
#   netlib_lapack.sh LIBINLAY_LAPACK [--all [PATH...]] [PRECISION...]
library=$(realpath "$1")
shift
all=
[[ ${1:-} != --all ]] || { all=yes && shift; }
paths=
while [[ ${1:-} == [[:upper:]][[:upper:]] ]]; do paths+=${paths:+|}$1 && shift; done
# shellcheck source=tests/embedding/common.sh
source "$(dirname "$0")/common.sh"
need "$netlib/lapack/xlintstd" liblapack-test

# Each failed case, without its ratio, and each error exit that went wrong.
failures() {
    { grep -E 'test *\( *[0-9]+\)|\*\*\*' "$1" || true; } | sed -E 's/\) *=.*/)/' | sort -u
}

# expect_path PRECISION PATH: its calls were tiled, but for so many error exits.
expect_path() {
    local family routines most=7
    family=$([[ $1 == [sd] ]] && echo or || echo un)
    case $2 in
        GE)
            routines=(gemm getrf getrs gesv getri) most=5
            expect_tiled log "$1gecon" 140 # small ones with a norm of 1 are handed on
            ;;
        TR) routines=(trmm trtri trtrs trcon) ;;
        PO) routines=(potrf potrs posv potri pocon) most=5 ;;
        SY) routines=(sy{trf,trs,sv,con}) ;;
        HE) [[ $1 == [sd] ]] && routines=() || routines=(he{trf,trs,sv,con}) ;;
        QR) routines=(geqrf "$family"{mqr,gqr}) most=16 ;;
        LS) routines=(gels gelsd gelss) most=8 ;;
        *) fail "there is no path $2" ;;
    esac
    for routine in "${routines[@]}"; do expect_tiled log "$1$routine" "$most"; done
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
    for path in ${2//|/ }; do expect_path "$1" "$path"; done
}

fewer_sizes='s/^7( +Number of values of [MN])$/3\1/; s/^[0-9 ]+( Values of [MN] )/0 3 10\1/
    s/^[0-9]+( +Number of values of (NB|NRHS))$/1\1/'
[[ $# -gt 0 ]] || set -- s d c z
for p in "$@"; do
    check "$p" "${paths:-GE|TR}" ""
    [[ -z $paths && (-n $all || $p == [dc]) ]] || continue
    check "$p" "PO|SY|HE|QR|LS" "$([[ -n $all ]] || echo "$fewer_sizes")"
done
