#!/usr/bin/env bash
# Memory that is mapped anew, a fork in mid-transfer, and little locked memory.
# shellcheck source=tests/rdma/helpers.sh
source tests/rdma/helpers.sh

verbs_rank remap
verbs_rank fork

# limited KIB COMMAND...      root is exempt from the limit unless it gives up the right
limited() { (ulimit -l "$1" && exec setpriv --bounding-set -ipc_lock "${@:2}"); }

limited 64 shunt explain --pair 0,1 --json >"$report"
holds 'all(.rails[]; .transport == "tcp")'
holds 'any(.rejected[]; .reason | contains("limit is 64 KiB, and verbs needs 1 MiB"))'
limited 8192 shunt bench soak --seconds 2 --json --enable verbs >"$report"
holds '.passed and .bytes.verbs > 0'
