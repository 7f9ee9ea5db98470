#include "cli/explain/planned.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "actors/selector/selector.hpp"
#include "actors/selector/settings.hpp"
#include "actors/selector/words.hpp"
#include "cli/explain/host_kinds.hpp"
#include "cli/option_flags.hpp"

namespace shunt::cli {

namespace {

constexpr std::size_t max_rank_kinds = 512;

/// The ranks that have the same seats on hosts of one kind.
struct RankKind {
    const HostKind* host_kind = nullptr;
    const std::vector<int>* seats = nullptr;
    /// The groups that it is the lower and the higher end of, each with the hosts left out there.
    std::set<std::pair<std::size_t, std::size_t>> from_in{}, to_in{};

    Peer rank(std::size_t host, std::size_t seat) const {
        return host_kind->hosts[host] + (*seats)[seat];
    }
    void add_ranks(std::span<const Peer> hosts, std::vector<Peer>& ranks) const {
        for (const Peer first : hosts) {
            for (const int seat : *seats) ranks.push_back(first + seat);
        }
    }
};

std::vector<RankKind> rank_kinds(const std::vector<HostKind>& hosts) {
    std::vector<RankKind> kinds;
    for (const HostKind& host : hosts) {
        for (const std::vector<int>& seats : host.seats) kinds.push_back({&host, &seats});
    }
    if (kinds.size() > max_rank_kinds) {
        actors::refuse(
            fmt::format("the file has {} kinds of rank, each with other ports or subnets, "
                        "and the table takes {}; ask with --pair A,B",
                        kinds.size(), max_rank_kinds));
    }
    return kinds;
}

/// Calls `visit(from, to, count)` with an example of each sort of pair of these two kinds.
void for_each_sort_of_pair(const RankKind& a, const RankKind& b, auto visit) {
    const std::uint64_t hosts = a.host_kind->hosts.size(),
                        seats = a.seats->size() * b.seats->size();
    if (a.host_kind != b.host_kind) {
        if (a.host_kind->hosts[0] < b.host_kind->hosts[0]) {
            visit(a.rank(0, 0), b.rank(0, 0), hosts * b.host_kind->hosts.size() * seats);
        }
        return;
    }
    if (&a == &b && seats > 1) {
        visit(a.rank(0, 0), a.rank(0, 1), hosts * (seats - a.seats->size()) / 2);
    } else if (a.rank(0, 0) < b.rank(0, 0)) {
        visit(a.rank(0, 0), b.rank(0, 0), hosts * seats);
    }
    if (hosts > 1) visit(a.rank(0, 0), b.rank(1, 0), hosts * (hosts - 1) / 2 * seats);
}

std::vector<std::string> unmet_wishes(const sim::Cluster& cluster, const actors::Policy& policy) {
    constexpr std::size_t most = 8;
    std::set<std::string> told;
    std::vector<std::string> lines;
    for (const sim::Host& host : cluster.hosts) {
        const actors::Card card = sim::rank_card(cluster, host.first_rank, policy);
        for (const std::string& wish : actors::unmet_wishes(card)) {
            if (lines.size() == most) return lines;
            if (told.insert(wish).second)
                lines.push_back(fmt::format("on {}, {}", host.name, wish));
        }
    }
    return lines;
}

/// The route, with the rate that the subnet's path record will give rdmacm.
Route planned_route(const sim::Cluster& cluster, const actors::Card& from, const actors::Card& to) {
    Route route = actors::select_route(from, to);
    const auto port = [&](const actors::Card& card, const std::string& name) {
        const auto index =
            std::ranges::find(card.ports, name, &runtime::Port::name) - card.ports.begin();
        return sim::PortIndex{cluster.host_of(card.rank), static_cast<std::size_t>(index)};
    };
    double total_gbps = 0;
    for (auto* list : {&route.rails, &route.standby}) {
        for (RailInfo& rail : *list) {
            if (rail.handshake != "rdmacm" || from.ports[port(from, rail.port).port].type == "eth")
                continue;
            const auto hop = cluster.slowest_hop(port(from, rail.port), port(to, rail.remote_port));
            rail.path_rate_known = hop.has_value();
            if (!hop || !from.policy.negotiate_rate || !to.policy.negotiate_rate) continue;
            rail.gbps = std::min(rail.gbps, static_cast<double>(hop->signalling) / 1e9);
            rail.payload_gbps =
                std::min(rail.payload_gbps, static_cast<double>(hop->payload) / 1e9);
        }
    }
    for (const RailInfo& rail : route.rails) total_gbps += rail.payload_gbps;
    for (RailInfo& rail : route.rails) rail.share = rail.payload_gbps / total_gbps;
    return route;
}

}  // namespace

std::vector<Group> plan_groups(const sim::Cluster& cluster, const actors::Policy& policy) {
    const std::vector<HostKind> hosts = host_kinds(cluster, policy);
    std::vector<RankKind> kinds = rank_kinds(hosts);
    std::map<Peer, actors::Card> cards;
    const auto card = [&](Peer rank) -> const actors::Card& {
        const auto [entry, is_new] = cards.try_emplace(rank);
        if (is_new) entry->second = sim::rank_card(cluster, rank, policy);
        return entry->second;
    };

    Grouper grouper;
    for (RankKind& a : kinds) {
        for (RankKind& b : kinds) {
            for_each_sort_of_pair(a, b, [&](Peer from, Peer to, std::uint64_t count) {
                const std::size_t group =
                    grouper.add({from, to, planned_route(cluster, card(from), card(to))}, count);
                // Across like hosts, the last is never the lower end and the first never the
                // higher.
                const std::size_t less =
                    a.host_kind == b.host_kind && card(from).host_id != card(to).host_id ? 1 : 0;
                const std::span<const Peer> lower = a.host_kind->hosts, higher = b.host_kind->hosts;
                if (a.from_in.emplace(group, less).second) {
                    a.add_ranks(lower.first(lower.size() - less), grouper[group].from_ranks);
                }
                if (b.to_in.emplace(group, less).second) {
                    b.add_ranks(higher.subspan(less), grouper[group].to_ranks);
                }
            });
        }
    }
    return grouper.finish();
}

Report explain_file(const std::string& path, const Options& options,
                    const std::optional<RankPair>& pair) {
    const sim::Cluster cluster = sim::read_cluster(path);
    actors::Settings settings =
        actors::resolve_settings(options, cluster.options, process_variable);
    Report report{.file = path,
                  .ranks = cluster.ranks(),
                  .hosts = cluster.hosts.size(),
                  .one_pair = pair.has_value(),
                  .choices = std::move(settings.choices),
                  .notices = std::move(settings.notices)};
    if (pair || cluster.ranks() == 1) {
        const auto [from, to] = pair.value_or(RankPair(0, 0));
        check_pair({from, to}, cluster.ranks());
        const auto card = [&](Peer rank) { return sim::rank_card(cluster, rank, settings.policy); };
        report.groups = group_routes({{from, to, planned_route(cluster, card(from), card(to))}});
    } else {
        report.groups = plan_groups(cluster, settings.policy);
    }
    for (std::string& wish : unmet_wishes(cluster, settings.policy)) {
        report.notices.push_back(std::move(wish));
    }
    return report;
}

}  // namespace shunt::cli
