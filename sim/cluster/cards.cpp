#include "sim/cluster/cards.hpp"

#include <algorithm>

#include "actors/selector/ofi_ports.hpp"
#include "actors/selector/selector.hpp"

namespace shunt::sim {

using runtime::Port;
using runtime::PsmContext;

namespace {

/// Ranks take turns over the adapters that have a context left.
void grant_context(const Host& host, int local_rank, actors::Card& card) {
    const auto contexts = [&](const HostPort& entry) {
        const bool usable = entry.port.up &&
                            actors::needs_context(entry.port, card.policy.ofi_provider) &&
                            card.policy.against(entry.port, actors::use_ofi) == nullptr;
        return usable ? entry.free_contexts() : 0;
    };
    const auto taken_in = [&](int rounds) {
        int taken = 0;
        for (const HostPort& entry : host.ports) taken += std::min(rounds, contexts(entry));
        return taken;
    };
    const auto most = std::int64_t{card.policy.max_contexts};
    if (const int free = taken_in(max_ranks); local_rank >= free || local_rank >= most) {
        for (Port& port : card.ports) {
            if (actors::needs_context(port, card.policy.ofi_provider))
                port.context = most <= free ? PsmContext::capped : PsmContext::exhausted;
        }
        return;
    }
    int round = 0;
    for (int step = max_ranks; step > 0; step /= 2) {
        if (taken_in(round + step) <= local_rank) round += step;
    }
    int turn = local_rank - taken_in(round);
    for (std::size_t index = 0; index < host.ports.size(); ++index) {
        if (contexts(host.ports[index]) > round && turn-- == 0)
            card.ports[index].context = PsmContext::held;
    }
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
    return ports;
}

actors::Card rank_card(const Cluster& cluster, Peer rank, const actors::Policy& policy) {
    const Host& host = cluster.hosts[cluster.host_of(rank)];
    actors::Card card{.id = static_cast<std::uint64_t>(rank) + 1,
                      .rank = rank,
                      .job_size = cluster.ranks(),
                      .host_id = host.name,
                      .host_name = host.name,
                      .ports = rank_ports(cluster, rank),
                      .transports = actors::live_transports({}),
                      .policy = policy,
                      .host_ranks = host.ranks};
    grant_context(host, rank - host.first_rank, card);
    return card;
}

}  // namespace shunt::sim
