#!/usr/bin/env bash
# NetPIPE's integrity mode passes at every size up to 4 MiB, in each of its ways to send and receive.
# shellcheck source=tests/mpi/common.sh
source "$(dirname "$0")/common.sh"
need NPopenmpi

for transport in shm tcp; do
  options=(--log info)
  [[ $transport == shm ]] || options+=(--disable shm)
  # Plain; receives posted first; synchronous sends; receives from any source.
  for mode in '' -a -S -z; do
    timeout 200 "$bin/shunt" mpirun "${options[@]}" -- -n 2 "${rank[@]}" \
      NPopenmpi -i -n 5 -u 4194304 $mode >log 2>&1 || fail "NetPIPE $mode failed: $(cat log)"
    check_transport log $transport
    ! grep -i 'integrity check failed' log || fail "NetPIPE $mode found damage on $transport"
    (($(grep -c 'Integrity check passed' log) >= 40)) || fail "NetPIPE $mode stopped early: $(cat log)"
  done
done
