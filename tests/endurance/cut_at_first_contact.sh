#!/usr/bin/env bash
# A port goes silent after a client's hello and before its card. The server cannot dial that client,
# and must wait for it on the other port instead of taking it for dead.
# shellcheck source=tests/cli/common.sh
source "$(dirname "$0")/../cli/common.sh"
[[ -v CUT_INSIDE ]] || CUT_INSIDE=1 exec "$root/scripts/lab/two-hosts" "$0" "$@"
scratch=$(mktemp -d)
ip netns exec a "$bin/endurance" server "$scratch/address" &
server=$!
trap 'kill $server; wait; rm -rf "$scratch"' EXIT
for _ in {1..600}; do [[ -e $scratch/address ]] || sleep 0.05; done

# Each stream on eth0 gets its first packet with data through, and nothing after it.
ip netns exec a nft -f - <<END
table inet lab {
  set spoke { type inet_service; flags dynamic; }
  counter dropped {}
  chain in {
    type filter hook input priority 0;
    iifname eth0 tcp sport @spoke counter name dropped drop
    iifname eth0 tcp flags & psh == psh add @spoke { tcp sport }
  }
}
END
timeout 100 ip netns exec b "$bin/endurance" client "$scratch/address" 1 || fail "the client failed"
ip netns exec a nft list counter inet lab dropped | grep -q 'packets [1-9]' || fail "nothing was cut"
