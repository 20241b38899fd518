#!/usr/bin/env bash
# Netlib's level 3 BLAS and CBLAS testers.
#
#   netlib_blas.sh LIBINLAY_LAPACK [PRECISION...]
library=$(realpath "$1")
shift
# shellcheck source=tests/embedding/common.sh
source "$(dirname "$0")/common.sh"
need "$netlib/blas/xblat3d" libblas-test

[[ $# -gt 0 ]] || set -- s d c z
for p in "$@"; do
    routines=(gemm symm trmm trsm syrk syr2k)
    [[ $p == [sd] ]] || routines+=(hemm herk her2k)
    tiling "$library" "$netlib/blas/xblat3$p" < "$netlib/blas/${p}blat3.in" > log 2>&1 || fail "xblat3$p" log
    for routine in "${routines[@]^^}"; do
        expect "${p}blat3.out" "${p^^}$routine +PASSED THE TESTS OF ERROR-EXITS"
        expect "${p}blat3.out" "${p^^}$routine +PASSED THE COMPUTATIONAL TESTS"
        expect_tiled log "$p${routine,,}" 60 # the error exits
    done

    # This tester needs netlib's own CBLAS, which then also serves Inlay's tasks, through ?gemm_.
    sed -E 's/^6( +NUMBER OF VALUES OF N)/3\1/; s/^[0-9 ]+( VALUES OF N)/1 5 9\1/' "$netlib/blas/${p}in3" > input
    LD_LIBRARY_PATH=$netlib/blas${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} \
        tiling "$library" "$netlib/blas/x${p}cblat3" < input > log 2>&1 || fail "x${p}cblat3" log
    for routine in "${routines[@]}"; do
        expect log "cblas_$p$routine +PASSED THE TESTS OF ERROR-EXITS"
        expect log "cblas_$p$routine +PASSED THE COLUMN-MAJOR +COMPUTATIONAL TESTS"
        expect log "cblas_$p$routine +PASSED THE ROW-MAJOR +COMPUTATIONAL TESTS"
        expect_tiled log "$p$routine" 150 # the error exits
    done
done
