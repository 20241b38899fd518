#!/usr/bin/env bash
# Races policies in the simulator on 48 cases and both named machines, with the dmda policies tuned.
# It prints one line of CSV for each run.
# docs/policies.md has the results.
#
#   grid.sh [POLICY,POLICY [OPTION...]]     the options go to `inlay compare`
set -euo pipefail
policies=${1:-inlay,owner,dmdas,dmdar,lws,heft,heteroprio,darts}
tuning=()
[[ $policies != *dmda* ]] || tuning=(--sweep 'beta=1,4')
results=$(mktemp)
trap 'rm -f "$results"' EXIT
cores=8
gpu_in_cores=1255 # an H100's DGEMM rate, over that of one of its host's cores

# race ROUTINE GPUS DATA CORES_PERCENT: the data are half or twice the GPUs' memory.
race() {
    local n=$(($2 == 1 ? 32768 : $2 == 4 ? 65536 : 98304)) matrices=1 nb=1024 eviction=planned,demand memory speed
    [[ $2 == 1 || $3 == twice ]] || nb=2048
    [[ $1 != gemm ]] || { n=$((n / 2)) matrices=3 && [[ $2 == 1 ]] || nb=$((nb / 2)); }
    memory=$((8 * matrices * n * n / $2))
    [[ $3 == half ]] && memory=$((memory * 2)) || memory=$((memory / 2))
    [[ $3 == twice ]] || eviction=auto
    speed=$((100 * $4 * $2 * gpu_in_cores / (100 - $4) / cores))e-2
    : > "$results"
    # A policy that fails is left out, with a message.
    inlay compare "$1" --simulate -N $n --nb $nb --gpus "$2" --gpu-memory $memory --cpus $cores \
        --core-speed $speed --machine pcie,nvlink --eviction $eviction --sched "$policies" \
        "${tuning[@]}" --csv "$results" "${@:5}" > /dev/null || true
    tail -n +2 "$results" | cut -d, -f1,2,6,16 | sed "s/^/$1,$2,$3,$4,/"
}

echo routine,gpus,data,cores_percent,policy,options,gflops,settings
for routine in hpl potrf geqrf gemm; do
    for gpus in 1 4 8; do
        for data in half twice; do
            for percent in 1 20; do race $routine $gpus $data $percent "${@:2}"; done
        done
    done
done
