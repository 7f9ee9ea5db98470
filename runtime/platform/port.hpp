#pragma once

#include <vector>

#include "runtime/platform/net.hpp"
#include "shunt/basics.hpp"

namespace shunt::runtime {

/// Whether an endpoint holds one of a PSM adapter's contexts, or why not.
enum class PsmContext : std::uint8_t { unasked, held, exhausted, capped, failed };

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
    /// What the line code leaves of the signalling rate, or 0 when that is all of it.
    std::uint64_t payload_bits_per_second = 0;
    /// What its network adds to a message's time, or 0 when that is unknown.
    Duration latency{};
    /// Ports whose numbers differ cannot reach each other. 0 when that is unknown.
    std::uint32_t fabric = 0;
    /// Its NUMA node or -1, and whether that is away from all of the endpoint's cores.
    std::int16_t numa = -1;
    bool far = false;

    /// Its RDMA device, if it has one, and its number on that device.
    std::string verbs{};
    std::uint8_t verbs_port = 1;
    bool xrc = false, iwarp = false;
    /// How many queue pairs the device has, or 0 when that is unknown.
    std::uint32_t max_queue_pairs = 0;
    /// How many PSM contexts the adapter has, and what came of asking for one.
    std::uint16_t psm_contexts = 0;
    PsmContext context = PsmContext::unasked;
    std::string context_error{};
    bool usnic = false;

    bool operator==(const Port&) const = default;
    static auto fields(auto& self) {
        return std::tie(self.name, self.type, self.addresses, self.bits_per_second, self.mtu,
                        self.up, self.host_only, self.payload_bits_per_second, self.latency,
                        self.fabric, self.numa, self.far, self.verbs, self.verbs_port, self.xrc,
                        self.iwarp, self.max_queue_pairs, self.psm_contexts, self.context,
                        self.context_error, self.usnic);
    }
};

}  // namespace shunt::runtime
