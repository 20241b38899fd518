#!/usr/bin/env bash
# Inlay on machines that are faked, and beside other libraries than the build's.
#
#   machines.sh unknown_processor|many_cores|open_mp_places|siblings|blis BUILD
build=$(realpath "$2")
# shellcheck source=tests/embedding/common.sh
source "$(dirname "$0")/../embedding/common.sh"
libraries=/usr/lib/$(uname -m)-linux-gnu

# check FILTER [VARIABLE=VALUE...]
check() {
    quietly timeout 100 env "${@:2}" "$build/bin/inlay-machine-tests" --gtest_filter="$1"
    if grep -A1 Skipped log; then exit 77; fi
    expect log "PASSED +\] 1 test"
}

# loading PATTERN STEP...
loading() {
    quietly "$build/bin/inlay-loading-host" "${@:2}"
    expect log "^$1$"
}

unknown_processor() {
    local fast=Haswell inlay=$build/lib/libinlay.so
    [[ $(ldd "$inlay") =~ libopenblas.so.0\ =\>\ (/usr)?/lib/ ]] ||
        { echo "skipped: Inlay is not built on the system's OpenBLAS" && exit 77; }
    grep -qw avx2 /proc/cpuinfo || { echo "skipped: there is no AVX2" && exit 77; }
    if grep -qw avx512vl /proc/cpuinfo; then fast=SkylakeX; fi
    unset OPENBLAS_CORETYPE
    export LD_AUDIT=$build/lib/libunknown_processor.so
    loading Prescott libopenblas.so.0

    check Machine.Solves
    expect log "$fast kernel"
    expect log "^Notices: \.$"
    check Machine.Solves OPENBLAS_CORETYPE=PRESCOTT
    expect log "workers on .* Prescott kernel"
    quietly "$build/bin/inlay-hpl" -N 100 --gpus 0
    expect log "$fast kernel"

    loading $fast thread "$inlay"
    loading $fast libopenblas.so.0 "$inlay"
    # That thread might be inside BLAS.
    loading Prescott libopenblas.so.0 thread "$inlay"
    LD_PRELOAD="$build/lib/libinlay_lapack.so libopenblas.so.0" loading $fast thread "$inlay"
}

many_cores() {
    for test in AGuest InlaysOwn; do
        check "ManyCores.$test*" HWLOC_SYNTHETIC="package:2 core:48 pu:1"
        ! grep "NUM_THREADS exceeded" log || fail "OpenBLAS's table overflowed"
    done
}

open_mp_places() {
    for setting in OMP_PROC_BIND=true OMP_PLACES=cores; do check "*OpenMpsPlaces" $setting; done
}

siblings() {
    export HWLOC_SYNTHETIC="core:8 pu:1"
    check Machine.Solves
    local alone
    alone=$(awk '/workers on/ { print $1 }' log)
    [[ $alone -eq 8 ]] || { echo "skipped: a quota limits the workers" && exit 77; }
    check Machine.Solves LOCAL_RANK=1 LOCAL_WORLD_SIZE=4
    expect log "^2 workers"
}

blis() {
    need "$libraries/blis-pthread" libblis4-pthread
    need "$libraries/blis-openmp" libblis4-openmp
    # The last has BLAS's symbols, and none of its own.
    for blis in blis-pthread/libblis.so.4 blis-openmp/libblis.so.4 blis-openmp/libblas.so.3; do
        for setting in OMP_NUM_THREADS=4 BLIS_IC_NT=4; do
            check "*Blis*" LD_PRELOAD="$libraries/$blis" $setting
        done
    done
}

"$1"
