#include "runtime/linux/ports.hpp"

#include <algorithm>

#include "runtime/linux/devices.hpp"
#include "runtime/linux/rdma_ports.hpp"

namespace shunt::runtime {

namespace {

/// Containers and virtual machines attach to a bridge with veth and tun devices.
bool leads_out(const Link& member) {
    return member.kind != "veth" && member.kind != "tun" && member.kind != "dummy";
}

/// Whether its traffic goes through its master's addresses.
bool is_member(const Link& link, const std::vector<Link>& links) {
    const auto master = std::ranges::find(links, link.master, &Link::index);
    return master != links.end() && master->kind != "vrf";
}

}  // namespace

std::vector<Port> discover_ports() {
    std::vector<Link> links = read_links();
    describe_rdma_ports(links);
    describe_devices(links);
    std::vector<Port> ports;
    for (const Link& link : links) {
        if (link.loopback || is_member(link, links)) continue;
        ports.emplace_back(link.port).host_only =
            link.kind == "bridge" && std::ranges::none_of(links, [&](const Link& member) {
                return member.master == link.index && leads_out(member);
            });
    }
    return ports;
}

}  // namespace shunt::runtime
