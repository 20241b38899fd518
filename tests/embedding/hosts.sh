#!/usr/bin/env bash
# HPL on hosts that only TCP joins. It skips where they cannot be made.
# shellcheck source=tests/embedding/common.sh
source "$(dirname "$0")/common.sh"
on_hosts=$here/../../scripts/on-hosts

"$on_hosts" 3 50 true
# On the one process row, the first panels are long enough to travel in pieces.
for run in "1 3 auto" "3 1 spread" "2 1 gathered"; do
    read -r rows cols panel <<< "$run"
    quietly "$on_hosts" $((rows * cols)) 50 inlay-hpl -N 1001 --nb 192 -P "$rows" -Q "$cols" \
        --panel "$panel" --gpus 0 --json result.json
    expect log PASSED
    expect log "rank 1 on host2"
    # However slow this machine is, a rate above the link's would not be the link's.
    awk '/"bytes_a_second"/ { slowed = $2 + 0 < 60e6 } END { exit !slowed }' result.json ||
        fail "the link was not found to be slow" result.json
done
