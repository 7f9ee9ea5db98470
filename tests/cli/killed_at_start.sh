#!/usr/bin/env bash
# A rank that is killed at any moment of start-up fails the job, and leaves no file or process.
# shellcheck source=tests/cli/common.sh
source "$(dirname "$0")/common.sh"

# With its own processes and its own temporary folders, whatever is found there is the job's.
if [[ ${2:-} != inside ]]; then
  apart=(unshare --pid --fork --kill-child --mount-proc)
  reason=$("${apart[@]}" true 2>&1) || skip "cannot make a process namespace ($reason)"
  exec "${apart[@]}" "$0" "$bin" inside
fi
make_scratch
mount -t tmpfs shm /dev/shm
cd "$scratch"
export TMPDIR=$scratch HOME=$scratch XDG_RUNTIME_DIR=$scratch

# shellcheck disable=SC2016 # The rank's shell expands these.
rank='[ "$SHUNT_RANK" != "$1" ] || (sleep "$2" && kill -KILL $$) &
      exec "$0" bench soak --seconds 500'
for victim in 0 3; do
  for delay in 0 0.001 0.002 0.004 0.006 0.01 0.015 0.02 0.03 0.05 0.1 0.2; do
    what="rank $victim, killed after $delay s" status=0
    said=$(timeout 60 "$bin/shunt" run -n 4 sh -c "$rank" "$bin/shunt" $victim $delay 2>&1) ||
      status=$?
    [[ $status == 1 && $said == *"rank $victim (pid "*SIGKILL* ]] ||
      fail "$what: status $status: $said"
    processes=(/proc/[0-9]*)
    [[ ${processes[*]} == "/proc/$$" ]] || fail "$what: processes are left: $(ps -ef)"
    files=$(find "$scratch" /dev/shm -mindepth 1)
    [[ -z $files ]] || fail "$what: files are left: $files"
  done
done
