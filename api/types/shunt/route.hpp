#pragma once

#include <string>
#include <tuple>
#include <vector>

namespace shunt {

/// One connection to a peer: a transport between a local and a remote port.
struct RailInfo {
    std::string transport{};
    /// Empty for transports that use no port, such as `shm`.
    std::string port{}, remote_port{};
    /// The IP addresses that the rail joins, when it has any.
    std::string address{}, remote_address{};
    std::string handshake{};
    int mtu = 0;
    /// The negotiated signalling rate, or 0 when it is unknown.
    double gbps = 0;
    /// The payload rate that the ports' claims allow, or an estimate. Never 0.
    double payload_gbps = 0;
    /// The part of a large message that this rail carries.
    double share = 0;

    // For `verbs`.

    /// The handshakes that are tried, in order, if `handshake` fails.
    std::vector<std::string> other_handshakes{};
    /// The RoCE address of a connected rail: its index, its version and its value.
    std::string gid{};
    /// Whether the rate allows for the links between the two ports. Only `rdmacm` on InfiniBand
    /// learns of those.
    bool path_rate_known = false;

    bool operator==(const RailInfo&) const = default;
    static auto fields(auto& self) {
        return std::tie(self.transport, self.port, self.remote_port, self.address,
                        self.remote_address, self.handshake, self.mtu, self.gbps, self.payload_gbps,
                        self.share, self.other_handshakes, self.gid, self.path_rate_known);
    }
};

/// An option that the route does not use.
struct Rejection {
    std::string transport{};
    std::string port{}, remote_port{};
    std::string reason{};
    /// What to change in order to use it. Empty when nothing can or should be changed.
    std::string remedy{};
    /// Set when only this handshake is rejected. The rail may still be used with another.
    std::string handshake{};

    bool operator==(const Rejection&) const = default;
    static auto fields(auto& self) {
        return std::tie(self.transport, self.port, self.remote_port, self.reason, self.remedy,
                        self.handshake);
    }
};

/// The way to one peer, and why.
struct Route {
    /// The control channel: transport `unix` on one host, else `tcp`.
    RailInfo control{};
    /// The rails in use, the quickest first. Empty when there is no route.
    std::vector<RailInfo> rails{};
    /// The rails that would take over, the best first.
    std::vector<RailInfo> standby{};
    std::vector<Rejection> rejected{};

    bool operator==(const Route&) const = default;
    static auto fields(auto& self) {
        return std::tie(self.control, self.rails, self.standby, self.rejected);
    }
};

}  // namespace shunt
