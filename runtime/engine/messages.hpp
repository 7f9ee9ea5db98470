#pragma once

#include <variant>

#include "runtime/rails/rail.hpp"
#include "shunt/error.hpp"
#include "shunt/event.hpp"
#include "shunt/route.hpp"

/// Everything that passes between the planes. Actors command; the engine reports.
namespace shunt::runtime {

/// The same at both ends of a rail, and never reused between them.
using RailId = std::uint64_t;

/// A new rail. It is read at once, and written once an `Arrange` lists it. One that has yet to
/// prove its peer ends its trial with `RailProven` or `RailBroke`.
struct Attach {
    Peer peer;
    RailId id;
    std::unique_ptr<Rail> rail;
    RailInfo info;
    /// The eager bytes that each end may have waiting at the other.
    std::size_t credit_bytes;
    /// Asks for `RailLoad` reports.
    bool report_load = false;
};

/// The peer's port allows the rail this much payload. 0 lifts the limit.
struct Pace {
    Peer peer;
    RailId id;
    std::uint64_t bits_per_second;
};

/// The route has changed.
struct Arrange {
    Peer peer;
    Route route;
    /// The attached rails that carry data, the quickest first. The others stand by.
    std::vector<RailId> active;
    /// Every rail that the route wants has been tried.
    bool settled;
};

/// The rail has failed, by evidence that only the control plane has.
struct Detach {
    Peer peer;
    RailId id;
    std::string reason;
};

/// The peer is gone for good.
struct EndPeer {
    Peer peer;
    Errc code;
    std::string cause;
    /// From its goodbye: the next envelope that it expected.
    std::optional<std::uint32_t> final_ack{};
    /// Nobody had named it or met it. It has most likely just finished, so that is no loss to tell
    /// of.
    bool unmissed = false;
};

/// A peer outside the job has connected.
struct AddPeer {
    Peer peer;
};

/// The control channel is down. Asks the peer for a sign of life on every rail.
struct TestRails {
    Peer peer;
};

struct Inspection;

/// `shunt status` is asking.
struct Inspect {
    std::shared_ptr<Inspection> inspection;
};

using Command = std::variant<Attach, Arrange, Pace, Detach, TestRails, EndPeer, AddPeer, Inspect>;

/// A request names a peer for the first time.
struct WantPeer {
    Peer peer;
};

struct RailProven {
    Peer peer;
    RailId id;
};

/// The rate at which a rail brings data in. It comes at each tick, until it has been 0.
struct RailLoad {
    /// The traffic has only just begun.
    static constexpr std::uint64_t unknown = ~std::uint64_t{0};

    Peer peer;
    RailId id;
    std::uint64_t bits_per_second;
};

/// The engine has stopped using a rail, and has moved its traffic if it could.
struct RailBroke {
    Peer peer;
    RailId id;
    std::string reason;
    /// It was given full packets to carry, and not one is known to have arrived.
    bool starved;
};

/// The engine is done with a peer that still lives: say goodbye.
struct Parted {
    Peer peer;
    std::uint32_t final_ack;
    /// Empty for an orderly end.
    std::string complaint;
};

/// The answer to `TestRails`, if there is one.
struct Heard {
    Peer peer;
};

using Report = std::variant<WantPeer, RailProven, RailLoad, RailBroke, Heard, Parted>;

}  // namespace shunt::runtime
