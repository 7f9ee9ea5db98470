#!/usr/bin/env bash
# Runs the report's tests that need Chromium, or says why they are skipped.
# Usage: in_browser.sh TEST_PROGRAM
set -euo pipefail
if ! command -v chromium >/dev/null; then
  echo "skipped: chromium is not on PATH; install it with apt-get install chromium" >&2
  exit 77
fi
exec "$1" --warn NoTests '[browser]'
