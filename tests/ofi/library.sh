#!/usr/bin/env bash
# The ofi transport on the real libfabric, between two test hosts.
# Usage: library.sh BIN CASE
# shellcheck source=tests/cli/common.sh
source "$(dirname "$0")/../cli/common.sh"
lab=$root/scripts/lab
[[ ${OFI_INSIDE:-} || $2 == cut || $2 == black_hole ]] || OFI_INSIDE=1 exec "$lab/two-hosts" "$0" "$@"
unset "${!FI_@}" "${!IPATH_@}" "${!HFI_@}"
export SHUNT_ENABLE=ofi SHUNT_OFI_PROVIDER=tcp
export LSAN_OPTIONS=suppressions=$root/tests/ofi/leaks.txt:print_suppressions=0

soak() { # HOSTS SECONDS
  report=$("$lab/on-hosts" "$1" "$bin/shunt" bench soak --seconds "$2" --json) || fail "the soak failed: $report"
}

# Requires the condition of each of four ranks' reports.
check_ranks() { # CONDITION
  local reports
  reports=$("$lab/on-hosts" "a a b b" "$bin/ofi_rank") || fail "the job failed: $reports"
  jq -es "length == 4 and all(.intact and $1)" <<<"$reports" >/dev/null || fail "not all have $1: $reports"
}

fails_over() { # FAULT
  report=$(SOAK_SECONDS=8 "$lab/soak-with-fault" "$bin/shunt" "$1" eth0) || fail "the soak failed: $report"
  check_soak "$report" ofi
  jq -e '.failovers > 0 and .failbacks > 0' <<<"$report" >/dev/null ||
    fail "the rail did not fail over and come back: $report"
}

case $2 in
  conformance)
    make_scratch
    host() { # NAME NUMBER
      NODE=$2 FOLDER=$scratch SHUNT_ROOT=10.77.0.1:7400 timeout 500 \
        ip netns exec "$1" "$bin/test_conformance" "ofi conforms across hosts"
    }
    host a 0 &
    status=0
    host b 1 || status=1
    wait $! || status=1
    ((status == 0)) || fail "a host failed"
    ;;
  soak)
    soak "a a b b" 2
    jq -e '.passed and .sent > 0 and .delivered == .sent and .bytes.shm > 0 and .bytes.ofi > 0
      and .bytes.shm + .bytes.ofi == ([.bytes[]] | add)' <<<"$report" >/dev/null ||
      fail "the soak was not clean and on both shm and ofi: $report"
    ;;
  other_providers)
    # `udp` runs under ofi_rxd, which is polled as PSM is.
    for SHUNT_OFI_PROVIDER in net udp; do
      soak "a b" 1
      check_soak "$report" ofi
    done
    ;;
  cut) fails_over cut ;;
  black_hole) FAULT_SECONDS=1.4 fails_over black-hole ;;
  guest) check_ranks ".ofi_bytes > 0 and .mapped and .same_handlers and .same_cores and .slept" ;;
  unloaded)
    unset SHUNT_ENABLE SHUNT_OFI_PROVIDER
    check_ranks ".ofi_bytes == 0 and (.mapped | not)"
    ;;
  wrong_provider)
    make_scratch
    unset SHUNT_ENABLE
    for words in "nonesuch has no provider nonesuch" "shm no endpoint for tagged messages to other hosts"; do
      read -r SHUNT_OFI_PROVIDER reason <<<"$words"
      check_ranks ".ofi_bytes == 0" 2>"$scratch/errors" || fail "$(<"$scratch/errors")"
      [[ $(grep -c -- "--ofi-provider $SHUNT_OFI_PROVIDER cannot be used: .*$reason" "$scratch/errors") == 1 ]] ||
        fail "the job was not told once: $(<"$scratch/errors")"
    done
    ;;
  *) fail "there is no case $2" ;;
esac
