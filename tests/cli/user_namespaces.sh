#!/usr/bin/env bash
# Ranks in separate user namespaces, which may not trace each other, still use shared memory.
# shellcheck source=tests/cli/common.sh
source "$(dirname "$0")/common.sh"

apart=(unshare --user --map-root-user)
reason=$("${apart[@]}" true 2>&1) || skip "cannot make a user namespace ($reason)"
report=$(timeout 120 "$bin/shunt" run -n 3 "${apart[@]}" "$bin/shunt" bench soak --seconds 1 --json) ||
  fail "the job failed: $report"
check_soak "$report" shm
