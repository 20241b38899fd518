#!/usr/bin/env bash
# Netlib's tester of LAPACK's linear equation routines, on general and triangular matrices. It
# may report no failure that it does not report without Inlay.
#
#   netlib_lapack.sh LIBINLAY_LAPACK [PRECISION...]
library=$(realpath "$1")
shift
# shellcheck source=tests/embedding/common.sh
source "$(dirname "$0")/common.sh"
need "$netlib/lapack/xlintstd" liblapack-test

# Each failed case, without its ratio, and each error exit that went wrong.
failures() {
    { grep -E 'test *\( *[0-9]+\)|\*\*\*' "$1" || true; } | sed -E 's/\) *=.*/)/' | sort -u
}

[[ $# -gt 0 ]] || set -- s d c z
for p in "$@"; do
    sed -E "/^${p^^}[A-Z][A-Z0-9]( |$)/ { /^.(GE|TR)/! d }" "$netlib/lapack/${p}test.in" > input
    "$netlib/lapack/xlintst$p" < input > stock
    tiling "$library" "$netlib/lapack/xlintst$p" < input > tiled 2> log || fail "xlintst$p" tiled log
    expect tiled "End of tests"
    grep -E "tests run|error exits|failed to pass" tiled
    echo "$(failures tiled | wc -l) failures, and $(failures stock | wc -l) without Inlay"
    comm -13 <(failures stock) <(failures tiled) > new
    [[ ! -s new ]] || fail "xlintst$p has new failures" new
    for routine in gemm trsm getrf getrs gesv; do expect_tiled log "$p$routine" 5; done
done
