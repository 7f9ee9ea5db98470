#!/usr/bin/env bash
# What the script tests share. Each takes the build's bin folder as its first argument.
set -euo pipefail
bin=$1
root=$(cd "$(dirname "$0")/../.." && pwd)
export bin root
unset "${!SHUNT_@}"

fail() { echo "FAILED: $*" >&2 && exit 1; }
skip() { echo "skipped: $*" >&2 && exit 77; }

# Makes $scratch, a folder that goes when the script ends.
make_scratch() {
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
}

# Requires a soak's JSON report to be clean, with all its bytes on one transport.
check_soak() { # REPORT TRANSPORT
  jq -e --arg only "$2" '.passed and .sent > 0 and .delivered == .sent
    and .failed + .lost + .duplicated + .reordered + .corrupted == 0
    and .bytes[$only] > 0 and .bytes[$only] == ([.bytes[]] | add)' <<<"$1" >/dev/null ||
    fail "the soak was not clean and all on $2: $1"
}
