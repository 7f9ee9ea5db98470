#pragma once

#include <vector>

#include "runtime/platform/net.hpp"

namespace shunt::runtime {

/// A host's attachment to a network, as the platform reports it. Loopback is not a port.
struct Port {
    std::string name{};
    /// `eth`, `ib` or `opa`.
    std::string type = "eth";
    std::vector<Cidr> addresses{};
    /// The signalling rate that the port claims, or 0 when it is unknown.
    std::uint64_t bits_per_second = 0;
    std::uint32_t mtu = 1500;
    bool up = true;
    /// A bridge that reaches nothing outside the host, such as `docker0`.
    bool host_only = false;

    bool operator==(const Port&) const = default;
    static auto fields(auto& self) {
        return std::tie(self.name, self.type, self.addresses, self.bits_per_second, self.mtu,
                        self.up, self.host_only);
    }
};

}  // namespace shunt::runtime
