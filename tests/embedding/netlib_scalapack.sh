#!/usr/bin/env bash
# Netlib's testers of ScaLAPACK's LU, Cholesky, inverses, symmetric eigensolvers and SVD, and of
# the level 3 PBLAS, on 4 ranks.
#
#   netlib_scalapack.sh LIBINLAY_SCALAPACK [--all | [--few] TESTER...]
#
# With --few, each factorization solves for two sets of right-hand sides, and not for nine, and the
# eigensolvers get only the small matrix with all requests, and the large one.
library=$(realpath "$1")
shift
# shellcheck source=tests/embedding/common.sh
source "$(dirname "$0")/common.sh"
testers=$netlib/scalapack/openmpi-tests
need "$testers/xdlu" scalapack-mpi-test
cp "$testers"/{LU,LLT,INV,SEP,SVD}.dat "$testers"/PBLAS/P?BLAS3TST.dat .

run() {
    mpiexec -n 4 env LD_PRELOAD="$library" INLAY_MIN_SIZE=0 INLAY_NB=4 INLAY_VERBOSE=1 "$1" \
        > out 2> log || fail "$1" out log
}

[[ ${1:-} != --all ]] || set -- x{s,d,c,z}{lu,llt,inv,sep,gsep} x{s,d}svd {s,d,c,z}pb3tst
if [[ ${1:-} == --few ]]; then
    sed -i -E "s/^3(\s+number of NRHS's)/2\1/i; s/^3(\s+number of NBRHS's)/1\1/i" {LU,LLT}.dat
    sed -i -E "/^'TEST [^49] /, /^' '/ d" SEP.dat
    shift
fi
[[ $# -gt 0 ]] || set -- xdlu xzlu xdllt xdsep xzsep xdsvd dpb3tst zpb3tst
for tester in "$@"; do
    if [[ $tester == x?svd ]]; then
        run "$testers/$tester"
        expect out "^Passed"
        ! grep -E 'E[-+][0-9]{2}' out | grep -v ^Passed || fail "$tester" out
        expect_tiled log "p${tester:1:1}gesvd" 0
    elif [[ $tester == x* ]]; then
        p=${tester:1:1}
        family=$([[ $p == [sd] ]] && echo sy || echo he)
        case ${tester:2} in
            lu) routines=(getrf getrs) ;;
            llt) routines=(potrf potrs) ;;
            inv) routines=(trtri) ;;
            sep) routines=("${family}evx" "${family}evd") ;;
            gsep) routines=("${family}gvx") ;;
        esac
        [[ $tester != x[sd]sep ]] || routines+=(syev)
        run "$testers/$tester"
        grep -E "tests (completed|skipped)" out
        expect out " [1-9][0-9]* tests completed and passed"
        expect out " 0 tests completed and failed"
        expect out " 0 tests skipped"
        for routine in "${routines[@]}"; do expect_tiled log "p$p$routine" 0; done
    else
        p=${tester:0:1}
        run "$testers/PBLAS/$tester"
        ! grep -E "\*\*\* ?(FAILED|ERROR)|--- FAILED" out log || fail "$tester"
        routines=(gemm symm trmm trsm syrk syr2k)
        [[ $p == [sd] ]] || routines+=(hemm herk her2k)
        for routine in "${routines[@]}"; do
            # Its summary: tests in all, passed, failed and skipped.
            grep -E "\| +P${p^^}${routine^^} +([1-9][0-9]*) +\1 +0 +0" out || fail "$tester" out
            expect_tiled log "p$p$routine" 60 # the error exits
        done
        expect out "Error-exit tests completed"
    fi
done
