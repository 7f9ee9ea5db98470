#pragma once

#include "actors/selector/card.hpp"
#include "shunt/route.hpp"
#include "shunt/transport.hpp"

namespace shunt::actors {

/// A rail that was tried and does not work at present, seen from the local end.
struct RailFailure {
    std::string transport{}, port{}, remote_port{};
    std::string reason{};
    /// It is not tried again, and the reason says what to change.
    bool lasting = false;

    bool operator==(const RailFailure&) const = default;
    static auto fields(auto& self) {
        return std::tie(self.transport, self.port, self.remote_port, self.reason, self.lasting);
    }
};

/// The most rails in use, and standbys on show, in one route.
inline constexpr std::size_t max_route_rails = 8, max_route_standbys = 8;

/// The route from `local` to `remote`. A pure function: with the cards swapped, and the failures'
/// ports too, it gives the same rails in the same order, mirrored.
Route select_route(const Card& local, const Card& remote,
                   std::span<const RailFailure> failures = {});

/// Why a route has no rails: each reason and remedy, in one line.
std::string why_no_route(const Route& route);

/// The ports that may carry this endpoint's control traffic to other hosts, the best first,
/// whether or not they are up at present.
std::vector<runtime::Port> control_ports(const Card& card);

/// The cards of the transports that a live endpoint has built in, followed by the program's own,
/// whose addresses are left empty.
std::vector<TransportCard> live_transports(std::span<const std::shared_ptr<Transport>> own);

/// Why the endpoint sends no TCP data over one of its ports. Empty if it may.
std::string why_no_tcp(const Card& card, const runtime::Port& port);

/// One line for each network, port or handshake that the user named and this endpoint lacks.
std::vector<std::string> unmet_wishes(const Card& card);

}  // namespace shunt::actors
