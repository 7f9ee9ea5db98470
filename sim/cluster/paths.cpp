// The ways between a cluster's switches.
#include <algorithm>
#include <deque>
#include <map>

#include "sim/cluster/cluster.hpp"

namespace shunt::sim {

std::vector<Hop> Cluster::hops(std::size_t from, std::size_t to) const {
    // Breadth first, for the fewest switches.
    std::map<std::size_t, std::vector<Hop>> reached{{from, {}}};
    for (std::deque frontier{from}; !frontier.empty() && !reached.contains(to);
         frontier.pop_front()) {
        for (std::size_t link = 0; link < links.size(); ++link) {
            for (std::size_t end = 0; end < 2; ++end) {
                const std::size_t next = links[link].between[1 - end];
                if (links[link].between[end] != frontier.front() || reached.contains(next))
                    continue;
                (reached[next] = reached[frontier.front()]).push_back({link, end});
                frontier.push_back(next);
            }
        }
    }
    return reached[to];
}

std::optional<runtime::Speed> Cluster::slowest_hop(PortIndex from, PortIndex to) const {
    const HostPort &first = hosts[from.host].ports[from.port],
                   &last = hosts[to.host].ports[to.port];
    if (!first.network || !last.network || first.port.fabric != last.port.fabric)
        return std::nullopt;
    std::vector<runtime::Speed> speeds;
    for (const runtime::Port* port : {&first.port, &last.port}) {
        if (port->bits_per_second == 0) return std::nullopt;
        speeds.push_back({port->bits_per_second, port->payload_bits_per_second});
    }
    for (const Hop hop : hops(*first.network, *last.network))
        speeds.push_back(links[hop.link].speed);
    return std::ranges::min(speeds, {}, &runtime::Speed::payload);
}

}  // namespace shunt::sim
