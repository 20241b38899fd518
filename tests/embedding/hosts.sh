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

quietly "$on_hosts" 3 0 inlay-hpl -N 300 --each host --gpus 0 --repeat 2
[[ $(grep -c PASSED log) == 6 ]] || fail "not every host ran twice" log
expect log "That ran on host3"
expect log "3\. host[123]: .* of like ones"
# shellcheck disable=SC2016
quietly "$on_hosts" 3 0 bash -c 'exec inlay-hpl -N 100 --each host --gpus 0 --cpus $((${HOSTNAME#host} == 2 ? 1 : 2))'
expect log "suspect: host2: it has 1 rank with 1 CPU worker on .*, where 2 nodes have"
expect log "verdict: suspect"

# The third host takes its own link down after the first run. Open MPI's launcher cannot end
# without hearing from that host, so the link comes back once the ranks on both sides have given up.
cat > rank << 'END'
hpl=(inlay-hpl -N 300 --nb 32 --gpus 0 --duration 1h --stall-timeout 4 --json result.json)
[[ $HOSTNAME == host3 ]] || exec "${hpl[@]}"
{ until grep -qs PASSED log; do sleep 0.1; done && ip link set wire down; } &
"${hpl[@]}" 2> cut-off.log
until grep -qs stalled result.json; do sleep 0.1; done
ip link set wire up
exit 1
END
rm log
timeout 100 "$on_hosts" 3 0 bash rank &> log && status=0 || status=$?
[[ $status != 0 && $status != 124 ]] || fail "a dead link ended with status $status" log
expect log "wait for rank 2 on host3; .* link is down"
expect result.json '"status": "stalled"'
expect cut-off.log "nothing has moved for 4 s"
