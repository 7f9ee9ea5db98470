#!/usr/bin/env bash
# cm connects, and data arrives, while each end loses a fifth of its packets on the rail.
# shellcheck source=tests/rdma/helpers.sh
source tests/rdma/helpers.sh

tc qdisc add dev eth1 root netem loss 20%
barrier
for _ in 1 2 3; do
  shunt explain --pair 0,1 --json --handshake cm --enable verbs --interface eth1 \
    --control-interface eth0 >"$report"
  holds '.rails[0] | .transport == "verbs" and .handshake == "cm"'
done
shunt bench start 100 --handshake cm --enable verbs --interface eth1 --control-interface eth0
(($(tc -s -j qdisc show dev eth1 | jq '.[0].drops') > 0)) || fail "no packet was lost"
