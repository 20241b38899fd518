#!/usr/bin/env bash
# The LAPACK drop-in beside Debian's other builds of OpenBLAS.
#
#   other_blas.sh LIBINLAY_LAPACK HOST
library=$(realpath "$1")
host=$(realpath "$2")
# shellcheck source=tests/embedding/common.sh
source "$(dirname "$0")/common.sh"
libraries=/usr/lib/$(uname -m)-linux-gnu
need "$libraries/libopenblas64.so.0" libopenblas64-0-pthread
need "$libraries/openblas-openmp" libopenblas0-openmp

cc "$here/wide_host.c" "$libraries/libopenblas64.so.0" -o wide_host
tiling "$library" ./wide_host > log 2>&1 || fail "64-bit integers" log
expect log "^info 0, pivots 2 2, square 13$"
expect log "64-bit integers; all calls are handed on"

# Two workers and the thread that submits. A team in a task would add more.
LD_LIBRARY_PATH=$libraries/openblas-openmp LD_PRELOAD=$library OMP_NUM_THREADS=2 INLAY_MIN_SIZE=0 \
    INLAY_NB=200 INLAY_CPUS=2 INLAY_GPUS=0 "$host" --gtest_filter=Host.Workers > log 2>&1 ||
    fail "OpenMP" log
expect log "^3 new threads"
