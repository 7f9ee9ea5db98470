#!/usr/bin/env bash
# A job of 4 ranks on two hosts gets right results although one of its two rails is cut for good.
[[ ${RAIL_CUT_INSIDE:-} ]] || RAIL_CUT_INSIDE=1 exec "$(dirname "$0")/../../scripts/lab/two-hosts" "$0" "$@"
# shellcheck source=tests/mpi/common.sh
source "$(dirname "$0")/common.sh"
compile exchange

sent() { ip -n a -s -j link show "$1" | jq '.[0].stats64.tx.bytes'; }
await() { # PORT BYTES
  local goal=$(($(sent "$1") + $2))
  until (($(sent "$1") > goal)); do
    kill -0 "$job" 2>/dev/null || fail "the job ended early: $(cat out log)"
    sleep 0.05
  done
}

# Open MPI's own daemons have no failover, so they stay on eth1, and eth0 is cut.
timeout 200 ip netns exec a unshare --uts sh -c 'hostname a && exec "$@"' - \
  "$bin/shunt" mpirun --log info -- --mca plm_rsh_agent "$root/scripts/lab/remote-shell" \
  --mca oob_tcp_if_include eth1 --host a:2,b:2 --bind-to none --mca mpi_yield_when_idle 1 \
  -n 1 "${rank[@]}" ./exchange : -n 3 "${rank[@]}" ./exchange >out 2>log &
job=$!
await eth0 20000000
ip -n a link set eth0 down
await eth1 50000000
touch stop
wait $job || fail "the job failed: $(cat out log)"

grep -qx '[1-9][0-9]* rounds were right' out || fail "the job printed: $(cat out)"
# Each rank has one peer on its host and two on the other, and logs only if it got SHUNT_LOG.
[[ $(grep -c 'has joined' log) == 12 ]] || fail "not every rank logged its peers: $(cat log)"
check_transport log shm
grep -q 'eth0.*failed' log || fail "no rank saw the cut: $(cat log)"
