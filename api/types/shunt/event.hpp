#pragma once

#include <map>
#include <string>

#include "shunt/basics.hpp"

namespace shunt {

/// A change in an endpoint's peers or routes.
struct Event {
    enum class Kind {
        peer_joined,  ///< An endpoint outside the job connected, or accepted our `connect`.
        peer_left,    ///< The peer closed its endpoint or was disconnected.
        peer_lost,    ///< The peer died, refused us, or was unreachable for the peer timeout.
        route_ready,  ///< The first rail to the peer is ready for data.
        rail_failed,  ///< A rail stopped working.
        failover,     ///< The peer has acknowledged traffic on the rail that took over.
        failback,     ///< A rail that had failed carries data again.
    };

    Kind kind{};
    Peer peer = -1;
    Time time{};
    /// For a failover, the time since the failed rail last worked; for a failback, its time out.
    Duration took{};
    /// One line: what happened and why.
    std::string text{};
};

/// An endpoint's counters since it opened.
struct Stats {
    std::uint64_t messages_sent = 0, messages_received = 0;
    /// Payload bytes handed to each transport, replays included.
    std::map<std::string, std::uint64_t> bytes_by_transport{};
    /// The same for each rail, under names such as `tcp eth0`.
    std::map<std::string, std::uint64_t> bytes_by_rail{};
    std::uint64_t failovers = 0, failbacks = 0;
    /// Bytes that were sent again because their rail failed before they were acknowledged.
    std::uint64_t replayed_bytes = 0;
    /// The longest `Event::took` of a failover.
    Duration longest_failover{};
    std::uint64_t peers_lost = 0;
    /// Connections that were dropped because they did not prove that they hold the key.
    std::uint64_t strangers_dropped = 0;
    /// Requests that were destroyed while their send was unfinished.
    std::uint64_t sends_dropped = 0;
    std::size_t pending_requests = 0;
    /// Memory held for messages that came before their receive, and for replay; now and at most.
    std::size_t unexpected_bytes = 0, unexpected_peak_bytes = 0;
    std::size_t replay_bytes = 0, replay_peak_bytes = 0;
};

}  // namespace shunt
