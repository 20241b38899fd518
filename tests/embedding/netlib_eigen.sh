#!/usr/bin/env bash
# Netlib's tester of LAPACK's symmetric eigensolvers and SVDs, on sep.in, ?sg.in and svd.in. Their
# matrices fit in the band, so each also runs at an order that does not. Without --all, only the
# drivers run, in few sizes and types.
#
#   netlib_eigen.sh LIBINLAY_LAPACK [--all [--svd]] [PRECISION...]
#
# With --svd, only svd.in runs.
library=$(realpath "$1")
shift
all=
[[ ${1:-} != --all ]] || { all=yes && shift; }
only_svd=
[[ ${1:-} != --svd ]] || { only_svd=yes && shift; }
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

# only_shapes ROWS COLUMNS TYPES: the same for svd.in.
only_shapes() {
    printf %s "s/^[0-9]+( +Number of values of M)$/$(wc -w <<< "$1")\1/
        s/^[0-9 ]+( Values of M)$/$1\1/; s/^[0-9 ]+( Values of N)$/$2\1/
        s/^[0-9]+( +Number of parameter values)$/1\1/; /LAPACK routines/ s/^T /F /
        /^SVD +[0-9]/ { s/ .*/ $(wc -w <<< "$3")\n$3/; q }"
}

[[ $# -gt 0 ]] || set -- s d c z
for p in "$@"; do
    family=$([[ $p == [sd] ]] && echo sy || echo he)
    for input in sep.in "${p}sg.in"; do
        [[ -z $only_svd ]] || break
        drivers=$([[ $input == sep.in ]] && echo ev evd evr evx || echo gv gvd gvx)
        check "$p" "$input" "$([[ -n $all ]] || only "0 1 2 5" "1 4 9 14 15")"
        # The others are the error exits.
        for driver in $drivers; do expect_tiled log "$p$family$driver" 70; done
        check "$p" "$input" "$(only 70 "$([[ -n $all ]] && echo 2 {8..15} || echo 9)")" \
            INLAY_MIN_SIZE=70 INLAY_NB=16
        for driver in $drivers; do expect_tiled log "$p$family$driver" 70; done
    done
    check "$p" svd.in "$([[ -n $all ]] || only_shapes "0 2 1 3 5" "3 0 1 5 3" "1 3 5")"
    for driver in gesvd gesdd; do expect_tiled log "$p$driver" 8; done
    [[ -n $all ]] || continue
    check "$p" svd.in "$(only_shapes "70 75 132" "75 70 70" "3 4 5")" INLAY_MIN_SIZE=70 INLAY_NB=16
    for driver in gesvd gesdd; do expect_tiled log "$p$driver" 8; done
done
