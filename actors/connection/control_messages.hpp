#pragma once

#include "actors/handshake/introduction.hpp"
#include "actors/selector/selector.hpp"

/// What two connection actors tell each other. A message may be lost when the control channel
/// moves, so the two that matter, `Profile` and `Plan`, hold whole states and are then sent again.
namespace shunt::actors {

/// An endpoint's card, and how to dial it.
struct Profile {
    Card card{};
    Contact contact{};
    /// Whether its TCP listener takes connections from other hosts.
    bool listens_outside = false;
    Duration peer_timeout{};
    /// Grows with each change. While two control channels cross, an older one may arrive last.
    std::uint64_t edition = 0;

    bool operator==(const Profile&) const = default;
    static auto fields(auto& self) {
        return std::tie(self.card, self.contact, self.listens_outside, self.peer_timeout,
                        self.edition);
    }
};

/// The sender's program has named the receiver. Until then the two only watch each other.
struct WantRails {
    static auto fields(auto& /*self*/) { return std::tie(); }
};

/// The route, as the leader proposes it and from its side. The end with the lower locator leads.
struct Plan {
    struct Rail {
        runtime::RailId id = 0;
        Path path{};
        /// Asks the follower to dial it.
        bool follower_dials = false;

        bool operator==(const Rail&) const = default;
        static auto fields(auto& self) { return std::tie(self.id, self.path, self.follower_dials); }
    };

    std::uint64_t epoch = 0;
    /// The rails that are up or being dialled. Any other below `next_rail` is dead.
    std::vector<Rail> rails{};
    runtime::RailId next_rail = 0;
    /// Those that carry data, the quickest first.
    std::vector<runtime::RailId> active{};
    std::vector<RailFailure> failures{};
    /// The handshakes that have failed on rails that another may still connect.
    std::vector<Rejection> rejected{};
    bool settled = false;
    /// No rail will ever satisfy both ends.
    bool hopeless = false;

    bool operator==(const Plan&) const = default;
    static auto fields(auto& self) {
        return std::tie(self.epoch, self.rails, self.next_rail, self.active, self.failures,
                        self.rejected, self.settled, self.hopeless);
    }
};

/// From the follower: a rail broke, or its dial failed.
struct RailDown {
    runtime::RailId id = 0;
    std::string reason{};
    /// Trying the same again is no use.
    bool declined = false;
    static auto fields(auto& self) { return std::tie(self.id, self.reason, self.declined); }
};

// Between the two actors of a rail on a device. Offers and steps are the transport's own.

struct RailProposal {
    Path path{};
    Nonce nonce{};
    std::uint64_t ticket = 0;
    runtime::Blob offer{};
    static auto fields(auto& self) {
        return std::tie(self.path, self.nonce, self.ticket, self.offer);
    }
};

struct RailAgreement {
    runtime::Blob offer{};
    static auto fields(auto& self) { return std::tie(self.offer); }
};

struct RailStep {
    runtime::Blob bytes{};
    static auto fields(auto& self) { return std::tie(self.bytes); }
};

/// The part of the sender's port that the receiver may use.
struct RailShare {
    std::uint64_t bits_per_second = 0;
    static auto fields(auto& self) { return std::tie(self.bits_per_second); }
};

struct RailMessage {
    using Content = std::variant<RailProposal, RailAgreement, RailStep, RailShare>;

    runtime::RailId id = 0;
    Content content{};
    static auto fields(auto& self) { return std::tie(self.id, self.content); }
};

struct Heartbeat {
    static auto fields(auto& /*self*/) { return std::tie(); }
};

struct Goodbye {
    /// The next envelope that the sender expected, if its engine had a session.
    std::optional<std::uint32_t> final_ack{};
    /// Empty for an orderly end.
    std::string complaint{};
    static auto fields(auto& self) { return std::tie(self.final_ack, self.complaint); }
};

/// Passed from rank to rank.
struct News {
    enum class Kind : std::uint8_t {
        death,      ///< `about` has died, and `from` saw it.
        call_back,  ///< `from` cannot dial `about`, and asks to be dialled.
    };
    Kind kind{};
    Peer from = 0, about = 0;
    static auto fields(auto& self) { return std::tie(self.kind, self.from, self.about); }
};

using ControlMessage =
    std::variant<Profile, WantRails, Plan, RailDown, Heartbeat, Goodbye, News, RailMessage>;

}  // namespace shunt::actors
