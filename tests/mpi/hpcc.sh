#!/usr/bin/env bash
# HPC Challenge passes every one of its checks on 4 ranks.
# shellcheck source=tests/mpi/common.sh
source "$(dirname "$0")/common.sh"
need hpcc

# HPL's input, which is read by position: a matrix of order 256 in blocks of 32, on 2 x 2 ranks.
printf '%s\n' - - HPL.out 8 1 256 1 32 0 1 2 2 16.0 1 2 1 4 1 2 1 1 1 1 1 1 2 64 0 0 1 8 \
  - 0 1200 0 40 >hpccinf.txt
timeout 500 "$bin/shunt" mpirun --log info -- -n 4 "${rank[@]}" hpcc 2>log ||
  fail "hpcc failed: $(cat log)"
check_transport log shm

for line in Success=1 CommWorldProcs=4 HPL_N=256 MPIRandomAccess_Errors=0 \
  MPIRandomAccess_LCG_Errors=0 PTRANS_residual=0 'End of HPC Challenge tests.'; do
  grep -qxF "$line" hpccoutf.txt || fail "hpcc did not say $line: $(cat hpccoutf.txt)"
done
! grep -E 'FAILED|\(failed\)|[1-9][0-9]* tests completed and failed|with error +[1-9]' hpccoutf.txt ||
  fail "hpcc failed a check"
(($(grep -c PASSED hpccoutf.txt) >= 6)) || fail "hpcc left out checks: $(cat hpccoutf.txt)"
awk -F= '$1 == "MPIFFT_maxErr" && $2 >= 0 && $2 < 1e-12 { good = 1 } END { exit !good }' hpccoutf.txt ||
  fail "the parallel FFT is wrong: $(grep MPIFFT hpccoutf.txt)"
