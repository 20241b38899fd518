#!/usr/bin/env bash
# HPL between two hosts that only TCP joins. It skips where they cannot be made.
# shellcheck source=tests/embedding/common.sh
source "$(dirname "$0")/common.sh"
on_two_hosts=$here/../../scripts/on-two-hosts

"$on_two_hosts" 50 true
for run in "1 2 auto" "2 1 spread" "2 1 gathered"; do
    read -r rows cols panel <<< "$run"
    quietly "$on_two_hosts" 50 inlay-hpl -N 701 --nb 48 -P "$rows" -Q "$cols" --panel "$panel" \
        --gpus 0 --json result.json
    expect log PASSED
    expect log "rank 1 on host2"
    # However slow this machine is, a rate above the link's would not be the link's.
    awk '/"bytes_a_second"/ { slowed = $2 + 0 < 60e6 } END { exit !slowed }' result.json ||
        fail "the link was not found to be slow" result.json
done
