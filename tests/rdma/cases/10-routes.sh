#!/usr/bin/env bash
# With no settings both rails carry verbs, over their routable GIDs. xoob declines with its reason.
# shellcheck source=tests/rdma/helpers.sh
source tests/rdma/helpers.sh

shunt explain --pair 0,1 --json >"$report"
holds '[.rails[] | [.transport, .port, .handshake, .mtu]]
  == [["verbs", "eth0", "rdmacm", 1024], ["verbs", "eth1", "rdmacm", 1024]]'
shunt explain --pair 0,1 --json --handshake xoob,oob >"$report"
holds '.rails[1] | .handshake == "oob" and (.gid | endswith("(RoCE v2, 10.77.1.1)"))'
holds 'any(.rejected[]; .handshake == "xoob" and (.reason | contains("has no XRC")))'
shunt explain --pair 0,1 --json --handshake xoob >"$report"
holds 'all(.rails[]; .transport == "tcp")'
