#!/usr/bin/env bash
# Each rail carries RDMA between the guests, so a later failure is not the lab's.
# shellcheck source=tests/rdma/helpers.sh
source tests/rdma/helpers.sh

for rail in 0 1; do
  port=$((18515 + rail))
  writes=(ib_write_bw --ib-dev "rxe$rail" --port "$port" --size 4096 --iters 20 --CPU-freq)
  if ((NODE == 0)); then
    "${writes[@]}" >"$TMPDIR/writes" &
    until [[ -n $(ss -Hltn "sport = $port") ]]; do
      kill -0 $!
      sleep 0.1
    done
    barrier
    wait $!
  else
    barrier
    "${writes[@]}" "$(address 0 $rail)" >"$TMPDIR/writes"
  fi
  grep -Eq '^ *4096 +20 ' "$TMPDIR/writes" || fail "rail $rail: $(cat "$TMPDIR/writes")"
done
