#!/usr/bin/env bash
# A soak loses nothing while a rail fails, and the rail carries data again after its return.
# Usage: faults.sh BIN FAULT PORT
# shellcheck source=tests/cli/common.sh
source "$(dirname "$0")/../cli/common.sh"

report=$("$root/scripts/lab/soak-with-fault" "$bin/shunt" "$2" "$3") || fail "the soak failed: $report"
check_soak "$report" tcp
jq -e --arg rail "tcp $3" '.failovers > 0 and .failbacks > 0
  and ([.events[] | select(.kind == "failover" or .kind == "failback") | select(.text | startswith($rail))]
       | first.kind == "failover" and any(.kind == "failback"))' <<<"$report" >/dev/null ||
  fail "the rail did not fail over and come back: $report"
