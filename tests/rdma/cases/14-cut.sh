#!/usr/bin/env bash
# A rail is cut, and later falls silent. Each time it comes back, with nothing lost.
# shellcheck source=tests/rdma/helpers.sh
source tests/rdma/helpers.sh

used=$(CUT='ip link set eth1 down' MEND='ip link set eth1 up' SHUNT_ENABLE=verbs verbs_rank outage)
[[ $used == 'verbs ' ]] || fail "the other verbs rail should take over, and these were used: $used"

# eth1 is left as the only RDMA port, so TCP takes over.
used=$(CUT='tc qdisc add dev eth1 root netem loss 100%' MEND='tc qdisc del dev eth1 root' \
  SHUNT_MCA=btl_openib_if_include=eth1 verbs_rank outage)
[[ $used == 'tcp verbs ' ]] || fail "TCP should take over, and these were used: $used"
