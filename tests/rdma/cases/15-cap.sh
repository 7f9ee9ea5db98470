#!/usr/bin/env bash
# Soft-RoCE ignores static rates, so only the pacer can keep to a cap. bench/soft-roce shows how near.
# shellcheck source=tests/rdma/helpers.sh
source tests/rdma/helpers.sh

shunt bench bandwidth 131072 --enable verbs --interface eth0 --rate 80Mb/s >"$report"
((NODE == 1)) || awk '{ exit !($3 > 0 && $3 * 8000 < 80 * 1.15) }' "$report" || fail "$(cat "$report")"
