#!/usr/bin/env bash
# The conformance suite, across the guests, on rails that oob has set up.
# shellcheck source=tests/rdma/helpers.sh
source tests/rdma/helpers.sh

SHUNT_HANDSHAKE=oob FOLDER=$CASE_DIR test_conformance 'verbs conforms across hosts'
