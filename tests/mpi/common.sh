#!/usr/bin/env bash
# What the MPI tests share. Each runs in a scratch folder.
# shellcheck source=tests/cli/common.sh
source "$(dirname "$0")/../cli/common.sh"
bin=$(cd "$bin" && pwd)
make_scratch
cd "$scratch" || exit
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 TMPDIR=$scratch
export OMPI_MCA_rmaps_base_oversubscribe=1

need() {
  for program in "$@"; do
    command -v "$program" >/dev/null || skip "$program is missing; run scripts/setup test"
  done
}
need mpirun

# The words to put before a program. Only one that starts with ASan can load a provider that has it.
rank=(env)
if asan=$(ldd "$bin/../lib/libshunt-fi.so" | grep -o '/[^ ]*libasan[^ ]*'); then
  rank+=("LD_PRELOAD=$asan libstdc++.so.6" ASAN_OPTIONS=detect_leaks=0)
fi

compile() { # NAME
  need mpicc
  mpicc -O1 -Wall -Wextra -Werror -pthread "$root/tests/mpi/$1.c" -o "$1"
}

# With SHUNT_LOG=info in LOG, shows that shunt and nothing else carried the job.
check_transport() { # LOG TRANSPORT
  grep -q "^shunt .* is ready: $2" "$1" || fail "no shunt route used $2: $(cat "$1")"
}
