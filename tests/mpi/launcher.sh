#!/usr/bin/env bash
# `shunt mpirun` finds its provider in an installed tree, passes words on, and reports mistakes.
# shellcheck source=tests/mpi/common.sh
source "$(dirname "$0")/common.sh"
compile semantics

cmake --install "$bin/.." --prefix "$scratch/installed" >/dev/null
mv installed "moved here"
shunt="$scratch/moved here/bin/shunt"
provider=$(find "$scratch/moved here" -name libshunt-fi.so)
[[ $provider == */libfabric/libshunt-fi.so ]] || fail "the provider was installed as '$provider'"
[[ $(timeout 200 "$shunt" mpirun -- -n 2 "${rank[@]}" ./semantics 2>&1) == "all right" ]] ||
  fail "the installed provider did not run the job in silence"

# shellcheck disable=SC2016
said=$(FI_PROVIDER_PATH=/other SHUNT_PORTS=7000-7100 "$shunt" mpirun --disable shm -- -n 1 \
  sh -c 'echo "$FI_PROVIDER_PATH|$SHUNT_DISABLE|$SHUNT_PORTS|$1"' - '[a,b] $HOME --log')
[[ $said == "${provider%/*}:/other|shm|7000-7100|[a,b] \$HOME --log" ]] || fail "the rank got $said"

filter() { env -u FI_PROVIDER "$shunt" mpirun "$@" -- -n 1 sh -c "echo \${FI_PROVIDER-none}"; }
said="$(filter) $(filter --ofi-provider 'Verbs;ofi_rxm') $(SHUNT_OFI_PROVIDER=verbs filter)"
said+=" $(SHUNT_OFI_PROVIDER=verbs filter --ofi-provider tcp)"
[[ $said == "^verbs none none ^verbs" ]] || fail "the ranks' FI_PROVIDER was $said"

expect() { # STATUS TEXT ARG...
  local status=0
  "$shunt" mpirun "${@:3}" >log 2>&1 || status=$?
  [[ $status == "$1" && $(cat log) == *"$2"* ]] || fail "${*:3} ended with $status: $(cat log)"
}
expect 7 '' -- -n 1 sh -c 'exit 7'
expect 2 'PROGRAM' --log info
expect 2 "after \`--\`" -n 2 ./semantics
expect 2 'tpc' --enable tpc -- -n 2 ./semantics
expect 2 'not in PATH' --launcher no-such-mpirun -- -n 2 ./semantics

# A job whose ranks cannot reach each other ends by itself, and says why.
compile exchange
ulimit -c 0
status=0
timeout 60 "$shunt" mpirun --disable shm,tcp -- -n 2 "${rank[@]}" ./exchange >log 2>&1 || status=$?
((status != 0 && status != 124)) || fail "a job with no transport ended with $status: $(cat log)"
grep -q '^shunt: .*--disable\|^shunt: .*SHUNT_DISABLE' log || fail "no rank named the cause: $(cat log)"

rm "$provider"
expect 1 'libshunt-fi.so is missing' -- -n 2 ./semantics
