#include "cli/explain/host_kinds.hpp"

#include <map>
#include <set>
#include <utility>

#include "runtime/support/codec.hpp"
#include "sim/cluster/cards.hpp"
#include "sim/cluster/writer.hpp"

namespace shunt::cli {

using runtime::Cidr;

namespace {

void for_each_address(const sim::Cluster& cluster, auto visit) {
    for (const sim::Host& host : cluster.hosts) {
        for (const sim::HostPort& entry : host.ports) {
            for (const Cidr& address : entry.port.addresses) visit(host, address);
        }
    }
}

/// The subnets that bear on a route: those that an option names, and those that hold addresses of
/// several hosts. A repeated address counts as a subnet of one.
class Subnets {
public:
    Subnets(const sim::Cluster& cluster, const actors::Policy& policy) {
        for_each_address(cluster, [&](const sim::Host&, const Cidr& address) {
            declare(address);
            declare({address.ip, static_cast<std::uint8_t>(address.ip.is_v4() ? 32 : 128)});
        });
        std::map<Cidr, const sim::Host*> first_holder;
        std::set<Cidr> shared;
        for_each_address(cluster, [&](const sim::Host& host, const Cidr& address) {
            for (const Cidr& subnet : holding(address.ip)) {
                if (first_holder.try_emplace(subnet, &host).first->second != &host) {
                    shared.insert(subnet);
                }
            }
        });
        known_.swap(shared);
        for (const actors::PortRule& rule : policy.ports) {
            for (const Cidr& subnet : rule.subnets) declare(subnet);
        }
    }

    std::vector<Cidr> holding(const runtime::Ip& ip) const {
        std::vector<Cidr> found;
        for (const std::uint8_t prefix : prefixes_) {
            if (const Cidr subnet = sim::subnet_of(ip, prefix); known_.contains(subnet)) {
                found.push_back(subnet);
            }
        }
        return found;
    }

private:
    void declare(const Cidr& address) {
        known_.insert(sim::subnet_of(address.ip, address.prefix));
        prefixes_.insert(address.prefix);
    }

    std::set<Cidr> known_;
    std::set<std::uint8_t> prefixes_;
};

runtime::Blob signature(const sim::Host& host, const Subnets& subnets) {
    runtime::Encoder encoder;
    encoder.put(host.ranks);
    for (const sim::HostPort& entry : host.ports) {
        runtime::Port port = entry.port;
        for (Cidr& address : port.addresses) {
            encoder.put(address.ip.is_v4());
            encoder.put(address.ip.is_link_local());
            encoder.put(subnets.holding(std::exchange(address.ip, {})));
        }
        encoder.put(port);
        encoder.put(entry.psm_taken);
        // The links between switches bear only on the rate of verbs.
        if (!port.verbs.empty()) encoder.put(entry.network);
    }
    return encoder.take();
}

std::vector<std::vector<int>> seats_of(const sim::Cluster& cluster, const sim::Host& host,
                                       const actors::Policy& policy) {
    std::map<runtime::Blob, std::size_t> index;
    std::vector<std::vector<int>> seats;
    for (int seat = 0; seat < host.ranks; ++seat) {
        const runtime::Blob view =
            runtime::encode(sim::rank_card(cluster, host.first_rank + seat, policy).ports);
        const auto [entry, is_new] = index.try_emplace(view, seats.size());
        if (is_new) seats.emplace_back();
        seats[entry->second].push_back(seat);
    }
    return seats;
}

}  // namespace

std::vector<HostKind> host_kinds(const sim::Cluster& cluster, const actors::Policy& policy) {
    const Subnets subnets(cluster, policy);
    std::map<runtime::Blob, std::size_t> index;
    std::vector<HostKind> kinds;
    for (const sim::Host& host : cluster.hosts) {
        const auto [entry, is_new] = index.try_emplace(signature(host, subnets), kinds.size());
        if (is_new) kinds.push_back({.seats = seats_of(cluster, host, policy)});
        kinds[entry->second].hosts.push_back(host.first_rank);
    }
    return kinds;
}

}  // namespace shunt::cli
