#!/usr/bin/env bash
# The rarer MPI calls work, both through `shunt mpirun` and through plain mpirun.
# shellcheck source=tests/mpi/common.sh
source "$(dirname "$0")/common.sh"
compile semantics

check() { # TRANSPORT COMMAND...
  timeout 200 "${@:2}" -n 3 "${rank[@]}" ./semantics >out 2>log || fail "${*:2} failed: $(cat out log)"
  [[ $(cat out) == "all right" ]] || fail "${*:2} printed: $(cat out)"
  check_transport log "$1"
  ! grep -v '^shunt .* info: ' log || fail "${*:2} made noise"
}
check tcp "$bin/shunt" mpirun --log info --disable shm --
SHUNT_LOG=info FI_PROVIDER_PATH=$bin/../lib check shm \
  mpirun --mca pml cm --mca mtl ofi --mca mtl_ofi_provider_include shunt
