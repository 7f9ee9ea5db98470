#!/usr/bin/env bash
# Open MPI's mpirun starts shunt programs, alone and beside MPI. Usage: mpirun.sh BIN one_host|two_hosts
# shellcheck source=tests/launchers/common.sh
source "$(dirname "$0")/common.sh"
[[ $2 != two_hosts || ${3:-} == inside ]] || exec "$root/scripts/lab/two-hosts" "$0" "$bin" "$2" inside
make_scratch
export TMPDIR=$scratch
mpirun=(mpirun --allow-run-as-root --oversubscribe --bind-to none --mca pml ob1
  --mca btl "self,tcp" --mca mpi_yield_when_idle 1 -x ASAN_OPTIONS="$ASAN_OPTIONS")

one_host() {
  launch() { timeout 120 "${mpirun[@]}" --mca btl_tcp_if_include lo -n 4 "$@"; }
  check_jobs shm
  prints "4 PMIx" "$bin/launched_rank" loaded
  prints "4 inside" "$bin/launched_rank" listeners
  prints "1 left 3 shm" "$bin/launched_rank" first-leaves
  prints "4 tcp" -x SHUNT_DISABLE=shm -x SHUNT_KEY=mine "$bin/launched_rank" exchange
  prints "4 no PMIx" "$bin/shunt" run -n 1 "$bin/launched_rank" loaded
  fails_with "SHUNT_KEY is not the same" "$bin/launched_rank" exchange : \
    -n 1 env SHUNT_KEY=other "$bin/launched_rank" exchange
  fails_with "not all 5 ranks" env SHUNT_JOIN_TIMEOUT=500ms "$bin/launched_rank" exchange : \
    -n 1 sleep 60
  [[ $(timeout 120 "${mpirun[@]}" -n 1 "$bin/example_ring") == "rank 0 of 1 got 0 from rank 0" ]] ||
    fail "a job of one failed"
}

two_hosts() {
  launch() {
    timeout 120 "$root/scripts/lab/remote-shell" a "$(printf '%q ' "${mpirun[@]}" \
      --mca plm_rsh_agent "$root/scripts/lab/remote-shell" --host a:2,b:2 -n 4 "$@")"
  }
  check_jobs shm+tcp
  prints "4 outside" "$bin/launched_rank" listeners
  prints "1 left 2 shm+tcp 1 tcp" "$bin/launched_rank" first-leaves
  # Every rank reports a route that works.
  launch "$bin/shunt" explain --json >/dev/null || fail "explain found no route"
}

"$2"
