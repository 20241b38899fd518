#!/usr/bin/env bash
# Which calls the ScaLAPACK drop-in takes, alone and beside the LAPACK drop-in.
#
#   scalapack_host.sh LIBINLAY_LAPACK HOST
library=$(realpath "$1")
host=$(realpath "$2")
# shellcheck source=tests/embedding/common.sh
source "$(dirname "$0")/common.sh"

# check TESTS PATTERN [VARIABLE=VALUE...]
check() {
    mpiexec -n 4 env INLAY_VERBOSE=1 INLAY_MIN_SIZE=0 "${@:3}" "$host" --gtest_filter="$1" \
        > out 2> log || fail "$*" out log
    expect log "$2"
}

check "*Multiplies*" "pdgemm 2 calls, 1 tiled"
check "*Multiplies*" "pdgemm 2 calls, 0 tiled" INLAY_MIN_SIZE=
check "*Multiplies*" "pdgemm 2 calls, 1 tiled" FUNNELED=1
check "*Refuses*" "pdposv 4 calls, 0 tiled"
check "*Multiplies*" "started without MPI_THREAD_MULTIPLE" OMPI_MPI_THREAD_LEVEL=0
check "*Multiplies*" "no scheduler 'none'" INLAY_SCHED=none
check "*Eigen*" "pzheev 4 calls, 2 tiled"
for routine in pdsygst pdsygvx; do expect_tiled log $routine 0; done
check "*Svd*" "pzgesvd 8 calls, 4 tiled"
check "-*Multiplies*:*Refuses*:*Eigen*:*Svd*" "pdgesv"
for routine in pdgesv pdgetrf pdgetrs; do expect_tiled log $routine 0; done
check "-*Refuses*:*Eigen*:*Svd*" "inlay: dgemm" LD_PRELOAD="$library"
for routine in pdgesv dgemm; do expect_tiled log $routine 0; done
