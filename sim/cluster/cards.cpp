#include "sim/cluster/cards.hpp"

#include <algorithm>

#include "actors/selector/selector.hpp"

namespace shunt::sim {

using runtime::Port;

namespace {

/// Ranks take turns over the adapters that have a context left.
void grant_context(std::vector<Port>& ports, int local_rank) {
    const auto contexts = [](const Port& port) { return port.up ? int{port.psm_contexts} : 0; };
    const auto taken_in = [&](int rounds) {
        int taken = 0;
        for (const Port& port : ports) taken += std::min(rounds, contexts(port));
        return taken;
    };
    if (local_rank >= taken_in(max_ranks)) return;
    int round = 0;
    for (int step = max_ranks; step > 0; step /= 2) {
        if (taken_in(round + step) <= local_rank) round += step;
    }
    int turn = local_rank - taken_in(round);
    for (Port& port : ports) port.has_psm_context = contexts(port) > round && turn-- == 0;
}

}  // namespace

std::size_t Cluster::host_of(Peer rank) const {
    const auto next = std::ranges::upper_bound(hosts, rank, {}, &Host::first_rank);
    return static_cast<std::size_t>(next - hosts.begin()) - 1;
}

std::vector<Port> rank_ports(const Cluster& cluster, Peer rank) {
    const Host& host = cluster.hosts[cluster.host_of(rank)];
    const int local_rank = rank - host.first_rank;
    std::vector<Port> ports;
    int nodes = 1;
    for (const HostPort& entry : host.ports) {
        nodes = std::max(nodes, ports.emplace_back(entry.port).numa + 1);
    }
    const int node = local_rank * nodes / host.ranks;
    for (Port& port : ports) port.far = port.numa >= 0 && port.numa != node;
    grant_context(ports, local_rank);
    return ports;
}

actors::Card rank_card(const Cluster& cluster, Peer rank, const actors::Policy& policy,
                       Transports transports) {
    const Host& host = cluster.hosts[cluster.host_of(rank)];
    return {.id = static_cast<std::uint64_t>(rank) + 1,
            .rank = rank,
            .job_size = cluster.ranks(),
            .host_id = host.name,
            .host_name = host.name,
            .ports = rank_ports(cluster, rank),
            .transports = transports == Transports::live ? actors::live_transports({})
                                                         : actors::planned_transports(),
            .policy = policy,
            .host_ranks = host.ranks};
}

}  // namespace shunt::sim
