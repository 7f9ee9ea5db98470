#!/usr/bin/env bash
# A soak between two hosts runs over TCP and loses nothing, whichever rank starts first.
# shellcheck source=tests/cli/common.sh
source "$(dirname "$0")/common.sh"
[[ ${2:-} == inside ]] || exec "$root/scripts/lab/two-hosts" "$0" "$bin" inside

hosts=(a b)
rank() { # RANK DELAY
  sleep "$2"
  SHUNT_RANK=$1 SHUNT_SIZE=2 SHUNT_ROOT=10.77.0.1:$port SHUNT_KEY="two hosts" \
    timeout 120 ip netns exec "${hosts[$1]}" "$bin/shunt" bench soak --seconds 2 --json
}

for late in 0 1; do
  port=$((7400 + late))
  rank 1 $late &
  report=$(rank 0 $((1 - late))) || fail "rank 0 failed: $report"
  wait $! || fail "rank 1 failed"
  check_soak "$report" tcp
done
