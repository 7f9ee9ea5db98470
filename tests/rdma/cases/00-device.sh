#!/usr/bin/env bash
# The device tests that the simulator passes hold on Soft-RoCE too.
# shellcheck source=tests/rdma/helpers.sh
source tests/rdma/helpers.sh

SHUNT_TEST_DEVICE=rxe$NODE test_device '~[simulator]'
