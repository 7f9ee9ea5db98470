# shellcheck shell=bash
# For the cases. Each runs on both guests at once, from the top of the checkout, with:
#   $NODE       0 or 1
#   $BIN        the build's programs, which are on the PATH too
#   $CASE_DIR   an empty folder that both guests share
# A case has 300 s, and exits with 77 to be skipped. Afterwards its processes are ended, and both
# ports are up with an MTU of 1500 and no qdisc.
set -euo pipefail
OTHER=$((1 - NODE))
barriers=0

fail() { echo "$*" >&2 && exit 1; }

# address NODE [RAIL]
address() { echo "10.77.${2:-0}.$(($1 + 1))"; }

# Waits until the other guest has called it as often. Fails if that one has ended the case.
barrier() {
  local mark=$CASE_DIR/.barrier$((++barriers)) ended
  touch "$mark.$NODE"
  while true; do
    [[ -e $CASE_DIR/.ended$OTHER ]] && ended=1 || ended=0
    [[ ! -e $mark.$OTHER ]] || return 0
    ((!ended)) || fail "node$OTHER ended the case before barrier $barriers"
    sleep 0.1
  done
}

# A job has one rank on each guest. Rank 0 prints its results.
export SHUNT_RANK=$NODE SHUNT_SIZE=2 SHUNT_ROOT=10.77.0.1:7400 SHUNT_KEY=lab
report=$TMPDIR/report

# holds JQ_CONDITION      of rank 0's $report
holds() { ((NODE == 1)) || jq -e "$1" "$report" >/dev/null || fail "not $1: $(cat "$report")"; }

# soak SECONDS [OPTION...]
soak() {
  shunt bench soak --json --seconds "$@" >"$report"
  holds '.sent > 0 and .delivered == .sent and .lost + .duplicated + .reordered + .corrupted == 0'
}
