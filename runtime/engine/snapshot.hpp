#pragma once

#include <atomic>
#include <optional>

#include "runtime/support/codec.hpp"
#include "shunt/route.hpp"

namespace shunt::runtime {

/// What an engine holds at one moment, for `shunt status`. It has no payload and no secret.
struct Snapshot {
    /// The most groups of requests in each stage, groups of early messages, and peers.
    static constexpr std::size_t most_groups = 32, most_peers = 256;

    /// Requests, or messages that match no receive, that are alike in all but their count.
    struct Group {
        std::string kind{};
        /// Nothing for any peer, or for none.
        std::optional<Peer> peer{};
        /// In a collective, its number.
        Tag tag = 0, ignore = 0;
        /// Nothing in a collective.
        std::optional<Channel> channel{};
        std::uint64_t size = 0;
        std::string waits_for{};
        std::uint64_t count = 0;

        static auto fields(auto& self) {
            return std::tie(self.kind, self.peer, self.tag, self.ignore, self.channel, self.size,
                            self.waits_for, self.count);
        }
    };

    struct Groups {
        std::vector<Group> listed{};
        /// Those in no listed group.
        std::uint64_t omitted = 0;

        static auto fields(auto& self) { return std::tie(self.listed, self.omitted); }
    };

    struct RailState {
        std::string name{}, role{}, health{};
        std::uint64_t payload_bytes = 0, unreceipted_bytes = 0;
        Duration round_trip{};

        static auto fields(auto& self) {
            return std::tie(self.name, self.role, self.health, self.payload_bytes,
                            self.unreceipted_bytes, self.round_trip);
        }
    };

    struct PeerState {
        Peer peer = 0;
        std::string state{}, cause{};
        std::uint64_t credit_bytes = 0, unacknowledged_bytes = 0;
        std::vector<RailState> rails{};
        Route route{};

        static auto fields(auto& self) {
            return std::tie(self.peer, self.state, self.cause, self.credit_bytes,
                            self.unacknowledged_bytes, self.rails, self.route);
        }
    };

    struct Counter {
        std::string name{};
        std::uint64_t value = 0;

        static auto fields(auto& self) { return std::tie(self.name, self.value); }
    };

    /// How long ago the program last called the endpoint. 0 while it waits or polls.
    Duration away{};
    bool closing = false;
    /// Requests have ended whose callbacks or tasks have yet to run.
    bool callbacks_due = false;
    Groups requests{}, unmatched{};
    std::vector<PeerState> peers{};
    std::uint64_t peers_omitted = 0;
    std::vector<Counter> counters{}, bytes_by_rail{};

    static auto fields(auto& self) {
        return std::tie(self.away, self.closing, self.callbacks_due, self.requests, self.unmatched,
                        self.peers, self.peers_omitted, self.counters, self.bytes_by_rail);
    }
};

/// Where the engine leaves a snapshot for the control plane, which it then signals.
struct Inspection {
    Snapshot snapshot;
    std::atomic<bool> done{false};
};

}  // namespace shunt::runtime
