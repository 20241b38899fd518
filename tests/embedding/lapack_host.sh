#!/usr/bin/env bash
# Which calls the LAPACK drop-in takes, and how it behaves in its host.
#
#   lapack_host.sh LIBINLAY_LAPACK HOST [MOMENTS]
#
# MOMENTS is at how many seeded moments the host exits during another thread's first call.
moments=${3:-16}
library=$(realpath "$1")
host=$(realpath "$2")
# shellcheck source=tests/embedding/common.sh
source "$(dirname "$0")/common.sh"

BACKEND=$(echo "${library%/*}"/inlay/drop-in-*.so)
export BACKEND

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
# The moments cover the time that a whole first call takes here.
check Idle "PASSED" INLAY_REPORT=1
span=$(awk '/ ran for / { print 1000 * $10 }' log)
for ((moment = 1; moment <= moments; ++moment)); do
    check ExitDuringTheFirstCall "RUN" MOMENT=$moment MOMENTS_SPAN_MS="$span" INLAY_NB=64
done
check ForkDuringTheFirstCall "PASSED"
check Rounding "dgemm 2 calls, 2 tiled"
check FewThreads "threads.*all calls are handed on"
# A worker for each of BLAS's threads, and the thread that submits.
check Workers "^2 new threads" OMP_NUM_THREADS=1 INLAY_NB=64 INLAY_GPUS=0
check Workers "^4 new threads" OMP_NUM_THREADS=1 INLAY_NB=64 INLAY_GPUS=0 INLAY_CPUS=3
limits=(1300000)
# Under the second, it is OpenBLAS's own buffers that leave too little.
if [[ $(ldd "$host") == *libopenblas* ]]; then limits+=(3000000); fi
for kibibytes in "${limits[@]}"; do
    (ulimit -v "$kibibytes" && check Idle "address space.*are handed on" INLAY_CPUS=16 OMP_NUM_THREADS=2)
done
check Overlap "dgemm 1 calls, 0 tiled"
check EstimateLeavesItsVectorInTheWorkspace "dgecon 1 calls, 0 tiled"
check "Workspace*" "PASSED.* 3 tests" INLAY_REPORT=1
! grep sgeqrf log || fail "a query was counted as a call"
check WorkspaceAnswersAreTaken "PASSED" INLAY_MIN_SIZE= INLAY_VERBOSE=0
check UncountableWorkspaceIsRefused "dsyevd needs more workspace" INLAY_MIN_SIZE= INLAY_VERBOSE=0
check UncountableWorkspaceOfSvdIsRefused "dgesdd needs more workspace" INLAY_MIN_SIZE= INLAY_VERBOSE=0
# As a short call, and as tasks.
for width in "" 1 4; do
    check "Eigen*" "zheevr 1 calls, 1 tiled" INLAY_NB=$width
    expect log "dsygvx 2 calls, 2 tiled"
    [[ $(grep -c " calls, " log) -eq 2 ]] || fail "Inlay's own calls of LAPACK were counted" log
    check "Svd*" "dgelss 3 calls, 3 tiled" INLAY_NB=$width
done
check "Eigen*" "that Inlay has took [0-9]+% of the run$" INLAY_REPORT=1 INLAY_NB=
check "Eigen*" "that Inlay has took [0-9]+% of the run$" INLAY_REPORT=1 INLAY_MIN_SIZE=9999
check MissedRoutine "^inlay: dgesvx +1 +[0-9.]+$" INLAY_REPORT=1
# MKL's routines call each other directly, where no drop-in can come between.
if [[ $(ldd "$host") != *libmkl* ]]; then
    expect log "^inlay: dgetrf +1 "
    expect log "dgetrf 1 calls, 1 tiled"
fi
! grep dgerfs log || fail "a missed routine's own call was counted" log
# Most of the run is the runtime's start, within dgetrf.
awk '/ ran for / { exit !($10 <= $7) }' log || fail "an inner call was timed twice" log
check OverlappingCalls "in 20 BLAS and LAPACK calls" INLAY_REPORT=1 INLAY_VERBOSE=0 INLAY_MIN_SIZE=9999
awk '/ ran for / { ran = $7; in_calls = $10 } $2 == "dgemm" { row = $6 }
     END { exit !(row > 0 && row == in_calls && in_calls <= ran) }' log ||
    fail "the calls took longer than the run" log
