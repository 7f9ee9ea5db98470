#!/usr/bin/env bash
# A rail is cut, and later falls silent. Each time it comes back, with nothing lost.
# shellcheck source=tests/rdma/helpers.sh
source tests/rdma/helpers.sh

sent() { ip -s -j link show eth1 | jq '.[0].stats64.tx.bytes'; }

# with_fault COMMAND MENDING_COMMAND [OPTION...]
with_fault() {
  local before && before=$(sent)
  soak 7 "${@:3}" &
  if ((NODE == 1)); then
    until (($(sent) > before + 500000)); do kill -0 $! && sleep 0.1; done
    $1 && sleep 1 && $2
  fi
  wait $!
  holds '.failovers > 0 and .failbacks > 0'
}

with_fault 'ip link set eth1 down' 'ip link set eth1 up' --enable verbs
holds '.bytes.tcp == 0'
# eth1 is left as the only RDMA port, so TCP takes over.
with_fault 'tc qdisc add dev eth1 root netem loss 100%' 'tc qdisc del dev eth1 root' \
  --mca btl_openib_if_include eth1
holds '.bytes.tcp > 0 and .bytes.verbs > 0'
