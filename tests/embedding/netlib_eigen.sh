#!/usr/bin/env bash
# Netlib's tester of LAPACK's symmetric eigensolvers, on sep.in and ?sg.in. Their matrices fit in
# the band, so each also runs at an order that does not. Without --all, only the drivers run, in
# few sizes and types.
#
#   netlib_eigen.sh LIBINLAY_LAPACK [--all] [PRECISION...]
library=$(realpath "$1")
shift
all=
[[ ${1:-} != --all ]] || { all=yes && shift; }
# shellcheck source=tests/embedding/common.sh
source "$(dirname "$0")/common.sh"
need "$netlib/lapack/xeigtstd" liblapack-test
ulimit -s unlimited # the complex testers have their arrays on the stack
# BLAS comes before the drop-in, or the tester's own tiny products would take most of the time.
libraries=libblas.so.3:$library

# check PRECISION INPUT EDIT_OF_THE_INPUT [VARIABLE=VALUE...]
check() {
    sed -E "$3" "$netlib/lapack/$2" > input
    tiling "$libraries" env "${@:4}" "$netlib/lapack/xeigtst$1" < input > out 2> log ||
        fail "xeigtst$1" out log
    expect out "End of tests"
    grep -E "tests run|error exits|failed to pass" out
    ! grep -E 'failed|\*\*\*|INFO *=' out || fail "xeigtst$1 < $2" out
}

# only ORDERS TYPES: the edit that leaves these, with one block size and no routine but the drivers.
only() {
    printf %s "s/^[0-9]+( +Number of values of N)$/$(wc -w <<< "$1")\1/; s/^[0-9 ]+( Values of N )/$1\1/
        s/^[0-9]+( +Number of values of NB)$/1\1/
        /^SEP:/, /LAPACK routines/ s/^T /F /
        /^(SEP|.SG) +[0-9]/ { s/ .*/ $(wc -w <<< "$2")\n$2/; q }"
}

[[ $# -gt 0 ]] || set -- s d c z
for p in "$@"; do
    family=$([[ $p == [sd] ]] && echo sy || echo he)
    for input in sep.in "${p}sg.in"; do
        drivers=$([[ $input == sep.in ]] && echo ev evd evr evx || echo gv gvd gvx)
        check "$p" "$input" "$([[ -n $all ]] || only "0 1 2 5" "1 4 9 14 15")"
        # The others are the error exits.
        for driver in $drivers; do expect_tiled log "$p$family$driver" 70; done
        check "$p" "$input" "$(only 70 "$([[ -n $all ]] && echo 2 {8..15} || echo 9)")" \
            INLAY_MIN_SIZE=70 INLAY_NB=16
        for driver in $drivers; do expect_tiled log "$p$family$driver" 70; done
    done
done
