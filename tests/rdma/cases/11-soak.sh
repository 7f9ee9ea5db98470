#!/usr/bin/env bash
# Each handshake gives two rails, and a soak is striped over both.
# shellcheck source=tests/rdma/helpers.sh
source tests/rdma/helpers.sh

for handshake in oob rdmacm cm; do
  soak 2 --handshake $handshake --enable verbs
  holds '.bytes.tcp == 0 and .bytes_by_rail["verbs eth0"] > 0 and .bytes_by_rail["verbs eth1"] > 0'
done
