#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "shunt/basics.hpp"

namespace shunt::sim {

/// What a simulated run did, as plain data. Times count from the moment when every rank had joined,
/// so those of joining are negative. Names and texts may come from the user.
struct Result {
    struct Network {
        std::string name{}, type{};
        Duration latency{};
    };

    struct Link {
        /// Indexes into `networks`.
        std::array<std::size_t, 2> between{};
        double gbps = 0;
    };

    struct Port {
        std::string name{};
        /// An index into `networks`, or -1 for a bridge inside the host.
        int network = -1;
        std::vector<std::string> addresses{};
        /// Its payload rate.
        double gbps = 0;
        /// Stream bytes that left and arrived, control and retransmissions included.
        std::uint64_t sent_bytes = 0, received_bytes = 0, dropped_packets = 0;
        /// The part of the run for which its busier direction was in use, from 0 to 1.
        double load = 0;
        /// How long its packets were held back by a full switch buffer.
        Duration blocked{};
    };

    struct Host {
        std::string name{};
        Peer first_rank = 0;
        int ranks = 0;
        std::vector<Port> ports{};
        /// The most RC and XRC queue pairs that it had at once.
        int queue_pairs = 0;
        int psm_contexts = 0;
    };

    /// Throughput over time. Sample `i` covers `sample_interval` from `i * sample_interval` on.
    struct Series {
        /// `tcp eth0` or `verbs ib0`: what arrived by that transport on every port of that name.
        std::string name{};
        /// At most 512 samples, and equally many in each series.
        std::vector<double> gbps{};
    };

    struct Moment {
        Duration time{};
        /// `fault`, `healed`, `route_ready`, `rail_failed`, `failover`, `failback`, `peer_joined`,
        /// `peer_left`, `peer_lost`, or `log` for a line that a rank wrote to standard error.
        std::string kind{};
        /// Who saw it and whom it concerns, or -1.
        Peer rank = -1, peer = -1;
        std::string text{};
    };

    struct Handshake {
        struct Message {
            Duration time{};
            /// Ranks, or -1 for an end that was never identified.
            Peer from = -1, to = -1;
            std::string text{};
            /// What a `drop-handshake` fault did to it.
            bool dropped = false, repeated = false, delayed = false;
        };
        std::vector<Message> messages{};
    };

    /// A `stream` of the cluster file, with payload rates.
    struct Flow {
        Peer from = -1, to = -1;
        std::uint64_t bytes = 0;
        /// The mean, and the rate in the slowest twentieth of its time.
        double gbps = 0, worst_gbps = 0;
    };

    /// A lockstep pattern of the cluster file.
    struct Rounds {
        std::string pattern{};
        std::uint64_t count = 0;
        Duration mean{}, worst{};
    };

    /// The cluster file's name.
    std::string title{};
    std::uint64_t seed = 0;
    /// A hash of the whole event history.
    std::string digest{};
    std::uint64_t events = 0;
    /// Until the last rank's function returned.
    Duration virtual_time{};

    /// Each broken promise, and each exception that left a rank's function.
    std::vector<std::string> failures{};
    std::vector<std::string> warnings{};
    bool passed() const { return failures.empty(); }

    /// Messages. `failed` counts sends that ended in an error, and `lost` those that were reported
    /// done and never reached a living peer. A run of a rank function has only the first two.
    std::uint64_t sent = 0, delivered = 0, failed = 0, lost = 0;
    std::uint64_t duplicated = 0, reordered = 0, corrupted = 0;
    std::uint64_t failovers = 0, failbacks = 0, replayed_bytes = 0;
    /// The longest failover, from when the failed rail last worked.
    Duration longest_stall{};
    /// Payload bytes by transport, replays included.
    std::map<std::string, std::uint64_t> bytes{};

    std::vector<Network> networks{};
    std::vector<Link> links{};
    std::vector<Host> hosts{};
    std::vector<Flow> flows{};
    std::vector<Rounds> rounds{};

    Duration sample_interval{};
    /// At most 32.
    std::vector<Series> throughput{};
    /// In order of time. Every fault is there, and a bounded number of each other kind.
    std::vector<Moment> timeline{};
    std::uint64_t moments_left_out = 0;
    /// At most 200, in order of their start.
    std::vector<Handshake> handshakes{};
    std::uint64_t handshakes_left_out = 0;
};

/// One self-contained HTML page.
std::string html_report(const Result& result);

/// The verdict, the timeline, the flows and the ports, for a terminal.
std::string text_report(const Result& result);

}  // namespace shunt::sim
