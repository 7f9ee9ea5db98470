#pragma once

#include "actors/selector/policy.hpp"
#include "sim/cluster/cluster.hpp"

namespace shunt::cli {

/// Hosts that the selector cannot tell apart, so that one route stands for many.
struct HostKind {
    /// Each host's first rank.
    std::vector<Peer> hosts{};
    /// The ranks of a host, counted from its first, in lists of those that see its ports alike.
    std::vector<std::vector<int>> seats{};
};

std::vector<HostKind> host_kinds(const sim::Cluster& cluster, const actors::Policy& policy);

}  // namespace shunt::cli
