#pragma once

#include "actors/selector/card.hpp"
#include "sim/cluster/cluster.hpp"

namespace shunt::sim {

/// The ports of a rank's host as that rank sees them. A host's ranks fill its NUMA nodes in equal
/// blocks.
std::vector<runtime::Port> rank_ports(const Cluster& cluster, Peer rank);

/// The rank's card, were a host's ranks to ask for its PSM contexts in order.
actors::Card rank_card(const Cluster& cluster, Peer rank, const actors::Policy& policy);

}  // namespace shunt::sim
