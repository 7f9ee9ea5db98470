#pragma once

#include <functional>

#include "actors/selector/plan.hpp"

/// Which ports each end may use, and which of them reach each other.
namespace shunt::actors {

/// What a transport, or the control channel, asks of a port.
struct PortNeeds {
    std::string_view transport{}, qualifier{};
    PortUse use = use_tcp;
    /// Whether the port has the device for it, and that device's name in messages. Null when any
    /// port with an IP address will do.
    std::function<bool(const runtime::Port&)> has_device{};
    std::string_view device{};
};

/// The usable ports of each end. Rejects the others.
Both<std::vector<UsablePort>> usable_ports(RouteDraft& plan, const PortNeeds& needs);

/// Every pairing of usable ports that may work. Rejects each port that is left without one.
std::vector<Pairing> pair_ports(RouteDraft& plan, const PortNeeds& needs);

/// A candidate with the rates and the latency that its ports allow.
Candidate candidate_over(std::string_view transport, const Pairing& pairing, double latency_us);

/// Records the obstacles of each end's ports. One that both ends' ports of a name share is told
/// once.
class PortRejections {
public:
    void add(std::size_t end, const runtime::Port& port, Obstacle obstacle);
    void report(RouteDraft& plan, std::string_view transport) const;

private:
    Both<std::vector<std::pair<std::string_view, Obstacle>>> obstacles_;
};

}  // namespace shunt::actors
