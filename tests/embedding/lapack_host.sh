#!/usr/bin/env bash
# Which calls the LAPACK drop-in takes, and how it behaves in its host.
#
#   lapack_host.sh LIBINLAY_LAPACK HOST
library=$(realpath "$1")
host=$(realpath "$2")
# shellcheck source=tests/embedding/common.sh
source "$(dirname "$0")/common.sh"

# check TEST PATTERN [VARIABLE=VALUE...]
check() {
    timeout 100 env LD_PRELOAD="$library" INLAY_VERBOSE=1 INLAY_MIN_SIZE=0 INLAY_NB=4 "${@:3}" \
        "$host" --gtest_filter="Host.$1" > log 2>&1 || fail "$*" log
    expect log "$2"
}

check Sizes "^inlay: dgesv 3 calls, 1 tiled$" INLAY_MIN_SIZE=50
[[ $(grep -c " calls, " log) -eq 1 ]] || fail "calls that the host did not make were counted" log
check Sizes "dgesv 3 calls, 0 tiled" INLAY_MIN_SIZE=
check Sizes "INLAY_MIN_SIZE=-3 is ignored" INLAY_MIN_SIZE=-3
check Sizes "PASSED" INLAY_MIN_SIZE=50 INLAY_VERBOSE=0
! grep " calls, " log || fail "it was not quiet"
check Idle "1 calls, 1 tiled" INLAY_CPUS=1 INLAY_GPUS=0 INLAY_SCHED=dmdas INLAY_GPU_MEMORY=2G
! grep "ignored" log || fail "a good setting was ignored"
check Idle "no scheduler 'none'.*all calls are handed on" INLAY_SCHED=none
check Idle "1 calls, 0 tiled" INLAY_GPUS=99
check Threads "dgesv 40 calls, 40 tiled"
check Fork "dgesv 2 calls, 2 tiled"
expect log "dgesv 3 calls, 0 tiled"
check Exit "dgesv 2 calls, 1 tiled"
check ExitWhileAnotherThreadCalls "PASSED"
check ForkDuringTheFirstCall "PASSED"
check Rounding "dgemm 2 calls, 2 tiled"
check FewThreads "threads.*all calls are handed on" BACKEND="$(echo "${library%/*}"/inlay/drop-in-*.so)"
# A worker for each of BLAS's threads, and the thread that submits.
check Workers "^2 new threads" OMP_NUM_THREADS=1 INLAY_NB=64 INLAY_GPUS=0
check Workers "^4 new threads" OMP_NUM_THREADS=1 INLAY_NB=64 INLAY_GPUS=0 INLAY_CPUS=3
for kibibytes in 1300000 3000000; do
    (ulimit -v $kibibytes && check Idle "address space.*are handed on" INLAY_CPUS=16 OMP_NUM_THREADS=2)
done
check Overlap "dgemm 1 calls, 0 tiled"
check WorkspaceQuery "sgeqrf 1 calls, 0 tiled"
