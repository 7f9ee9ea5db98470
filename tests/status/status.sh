#!/usr/bin/env bash
# Usage: status.sh BIN CASE
# shellcheck disable=SC2317  # Cases and conditions are called by name.
# shellcheck source=tests/cli/common.sh
source "$(dirname "$0")/../cli/common.sh"
[[ $2 != cut_rail || -v STATUS_INSIDE ]] || STATUS_INSIDE=1 exec "$root/scripts/lab/two-hosts" "$0" "$@"
scratch=$(mktemp -d) started=() key=key-of-the-status-test
trap 'kill -KILL "${started[@]}" 2>/dev/null || true; wait 2>/dev/null; rm -rf "$scratch"' EXIT

eventually() {
  for _ in {1..600}; do if "$@"; then return; else sleep 0.1; fi; done
  fail "never true: $* ${said:+$'\n'$said}"
}
start_rank() { # RANK HOW [WRAPPER...]
  SHUNT_RANK=$1 SHUNT_SIZE=2 SHUNT_ROOT=${job_root:-127.0.0.1:7400} SHUNT_KEY=$key \
    "${@:3}" "$bin/hanging_rank" "$2" >"$scratch/$1" &
  started+=($!)
}
hangs() { grep -qs '^rank . is' "$scratch/$1"; }
start_job() { # HOW
  start_rank 0 "$1" && start_rank 1 "$1"
  eventually hangs 0 && eventually hangs 1
}
# Runs shunt status, and requires its exit status. What it printed is in $said.
ask() { # STATUS WORD...
  local status=0
  said=$(timeout 60 "${as[@]}" "${shunt:-$bin/shunt}" status "${@:2}" 2>&1) || status=$?
  ((status == $1)) || fail "status ${*:2} ended with $status: $said"
  [[ $said != *$key* ]] || fail "the key is in: $said"
}
as=()
says() { grep -qE -- "$1" <<<"$said" || fail "no \"$1\" in: $said"; }
holds() { jq -e "$1" <<<"$said" >/dev/null; }
shows() { ask 0 "${started[$1]}" --json --timeout 30 && holds ".endpoints[0] | $2"; } # RANK FILTER

shows_the_mismatch() { # ACTIVITY
  eventually shows 0 ".activity == \"$1\""
  holds '.endpoints[0] | .rank == 0 and .size == 2 and .requests == [{count: 1, kind: "receive",
      peer: 1, tag: 7, ignore: 0, channel: 0, size: 4, waits_for: "a matching send"}]
    and [.unmatched[] | [.count, .peer, .tag, .channel, .size]] == [[3, 1, 8, 2, 4], [1, 1, 9, 0, 1048576]]
    and [.peers[] | .state, (.rails[] | .name, .role, .health), .route.rails[].transport]
      == ["connected", "shm", "active", "ok", "shm"]' || fail "$said"
  eventually shows 1 '.counters.messages_sent == 3 and [.requests[] | .kind, .peer, .tag, .size, .waits_for]
    == ["send", 0, 9, 1048576, "a matching receive"]'
}

asleep() {
  start_job asleep && shows_the_mismatch waiting
  ask 0 " ${started[0]} " --timeout 30s
  says 'rank 0 of 2: the program' && says '1 +receive +rank 1 +tag 7 +4 B +a matching send'
  says '3 +message +rank 1 +tag 8 on channel 2' && says 'active +shm +ok'
  local before
  before=$(ls "/proc/${started[0]}/fd")
  for _ in {1..20}; do ask 0 "${started[0]}" --timeout 30; done
  same_descriptors() { [[ $(ls "/proc/${started[0]}/fd") == "$before" ]]; }
  eventually same_descriptors
}
spinning() { start_job spinning && shows_the_mismatch waiting; }
computing() { start_job computing && shows_the_mismatch away; }
callback() { start_job callback && shows_the_mismatch away; }

reducer() {
  start_job reducer
  # More callers than it keeps.
  for _ in {1..10}; do ask 1 "${started[0]}" --timeout 10ms; done
  is_stuck() { ask 1 "${started[0]}" --timeout 200ms && [[ $said == *"rank 0 of 2: the program is stuck"* ]]; }
  eventually is_stuck
}

stopped() {
  start_job asleep
  kill -STOP "${started[0]}"
  eventually grep -q '^State:.T' "/proc/${started[0]}/status"
  ask 1 "${started[0]}" --timeout 1h && says "is stopped.*kill -CONT ${started[0]}"
  ask 1 "${started[0]}" --json && { holds '.stopped and .endpoints == []' || fail "$said"; }
  kill -CONT "${started[0]}"
  shows_the_mismatch waiting
}

joining() {
  start_rank 0 asleep
  eventually grep -q @shunt-status- /proc/net/unix
  eventually shows 0 '.activity == "joining"'
}

crowded() {
  start_job crowded
  eventually shows 0 '([.requests[].count] | add) + .requests_omitted == 100003 and (.requests | length) < 40
    and ([.requests[].kind] | unique) == ["barrier", "receive", "send"]'
  eventually shows 1 '[.unmatched[].kind] | sort == ["collective", "message"]'
}

two_endpoints() {
  "$bin/shunt" run -n 1 "$bin/hanging_rank" two_endpoints >"$scratch/0" &
  started+=($!)
  eventually hangs 0
  local rank address
  rank=$(sed -n 's/^rank 0 is //p' "$scratch/0") address=$(head -n 1 "$scratch/0")
  ask 1 "${started[0]}" && says "ask these, which it started: $rank$"
  ask 0 "$rank" --json --timeout 30
  holds '[.endpoints[].peers[].peer] == [1, 1]' || fail "$said"
  ! grep -qFf <(fold -w 12 <<<"$address" | grep '.\{12\}') <<<"$said" || fail "the address is in: $said"
}

strangers() {
  local nobody=(setpriv --reuid 65534 --regid 65534 --clear-groups)
  "${nobody[@]}" true 2>/dev/null || skip "only root can act as a second user"
  # The other user may have no way into the build folder.
  mkdir "$scratch/bin" "$scratch/lib" && chmod -R a+rx "$scratch"
  cp "$bin"/{shunt,hanging_rank} "$scratch/bin" && cp -P "$bin"/../lib/libshunt*.so* "$scratch/lib"
  bin=$scratch/bin && export LD_LIBRARY_PATH=$scratch/lib
  start_rank 0 asleep && start_rank 1 asleep "${nobody[@]}"
  eventually grep -q @shunt-status- "/proc/${started[1]}/net/unix"
  eventually hangs 1
  # Root may look into /proc, so this refusal is the process's own.
  ask 1 "${started[1]}" --json --timeout 30 && says "answers only its owner.*#65534"
  as=("${nobody[@]}")
  ask 1 "${started[0]}" && says "only its owner, user 0"
  ask 0 "${started[1]}" --timeout 30 && says "rank 1 of 2"
}

cut_rail() {
  job_root=10.77.0.1:7400
  start_rank 0 asleep ip netns exec a && start_rank 1 asleep ip netns exec b
  eventually hangs 0
  eventually shows 0 '[.peers[0].rails[] | select(.role == "active") | .name] | sort == ["tcp eth0", "tcp eth1"]'
  ip -n a link set eth1 down
  eventually shows 0 '.peers[0] | [.rails[].name] == ["tcp eth0"] and any(.route.rejected[]; .port == "eth1")'
  ask 0 "${started[0]}" --timeout 30 && says 'rejected +tcp eth1'
  ip -n a link set eth0 down
  eventually shows 0 '.peers[0].state == "reconnecting" and .requests[0].waits_for == "a rail to the peer"'
}

bad_usage() {
  ask 2 && says PID
  for word in abc 0 1.5 99999999999; do ask 2 "$word" && says PID; done
  ask 2 $$ --timeout soon && says timeout
  ask 1 $$ && says "has no open shunt endpoint"
  ask 1 4194304 && says "no process 4194304"
}

"$2"
