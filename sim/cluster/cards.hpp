#pragma once

#include "actors/selector/card.hpp"
#include "sim/cluster/cluster.hpp"

namespace shunt::sim {

/// The ports of a rank's host as that rank sees them. A host's ranks fill its NUMA nodes in equal
/// blocks, and take its PSM contexts in order.
std::vector<runtime::Port> rank_ports(const Cluster& cluster, Peer rank);

enum class Transports : std::uint8_t {
    planned,  ///< Each that the ports have a device for.
    live,     ///< Only those that a live endpoint carries data over.
};

actors::Card rank_card(const Cluster& cluster, Peer rank, const actors::Policy& policy,
                       Transports transports = Transports::planned);

}  // namespace shunt::sim
