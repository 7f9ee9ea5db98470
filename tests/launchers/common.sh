#!/usr/bin/env bash
# What the tests of real launchers share. Each defines `launch [FLAG...] PROGRAM...`, for 4 ranks.
# shellcheck source=tests/cli/common.sh
source "$(dirname "$0")/../cli/common.sh"
[[ -x $bin/launched_mpi_rank ]] || skip "MPI is missing; run scripts/setup test, and build again"
# PMIx and Open MPI do not free all that they allocate.
export ASAN_OPTIONS=detect_leaks=0

# Requires success, and the ranks' lines, each after its count.
prints() { # EXPECTED LAUNCH_ARGUMENT...
  local said
  said=$(launch "${@:2}" | LC_ALL=C sort | uniq -c | xargs) || fail "failed: ${*:2}"
  [[ $said == "$1" ]] || fail "${*:2} printed '$said', not '$1'"
}

fails_with() { # TEXT LAUNCH_ARGUMENT...
  local said
  ! said=$(launch "${@:2}" 2>&1) || fail "succeeded: ${*:2}"
  [[ $said == *"$1"* ]] || fail "${*:2} did not say '$1': $said"
}

check_jobs() { # TRANSPORTS
  prints "4 $1" "$bin/launched_rank" guest
  prints "4 $1" "$bin/launched_rank" twice
  prints "4 exits" "$bin/launched_rank" exits
  prints "4 $1" "$bin/launched_mpi_rank" init mpi join shunt mpi close finalize
  prints "4 $1" "$bin/launched_mpi_rank" join init mpi finalize shunt
  prints "4 $1" "$bin/launched_mpi_rank" join shunt close init mpi finalize
}
