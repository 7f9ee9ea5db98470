#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "actors/selector/pairing.hpp"

namespace shunt::actors {

using runtime::Port;

namespace {

constexpr double verbs_latency_us = 2;

/// The largest path MTU that fits. IPoIB's MTU is the link's less 4; RoCE has 96 bytes of headers.
int path_mtu(const Port& port) {
    const std::int64_t room = std::int64_t{port.mtu} + (port.type == "eth" ? -96 : 4);
    return static_cast<int>(
        std::bit_floor<std::uint64_t>(std::clamp<std::int64_t>(room, 256, 4096)));
}

/// Whether a queue pair for each rank and remote peer would be more than the device has.
bool needs_xrc(const Card& card, const Port& port) {
    const std::int64_t here = card.host_ranks;
    return port.max_queue_pairs != 0 && here * (card.job_size - here) > port.max_queue_pairs;
}

/// The handshakes that both policies allow, in the order to try them.
std::vector<std::string_view> handshake_order(const RouteDraft& plan, const Pairing& pairing) {
    std::vector<std::string_view> order(all_handshakes.begin(), all_handshakes.end());
    if (needs_xrc(*plan.cards[0], *pairing.ports[0]) ||
        needs_xrc(*plan.cards[1], *pairing.ports[1])) {
        std::ranges::rotate(order, order.end() - 1);
    }
    for (const Card* card : {plan.cards[1], plan.cards[0]}) {
        const std::vector<std::string>& listed = card->policy.handshakes;
        if (listed.empty()) continue;
        const auto place = [&](std::string_view name) { return std::ranges::find(listed, name); };
        std::erase_if(order, [&](std::string_view name) { return place(name) == listed.end(); });
        std::ranges::sort(order, {}, place);
    }
    return order;
}

Rejection rejection_of(const Pairing& pairing, std::string reason, std::string remedy,
                       std::string_view handshake = {}) {
    return {"verbs",           pairing.ports[0]->name, pairing.ports[1]->name,
            std::move(reason), std::move(remedy),      std::string(handshake)};
}

std::optional<Rejection> decline(const RouteDraft& plan, const Pairing& pairing,
                                 std::string_view name) {
    const Both<std::optional<Obstacle>> found{handshake_obstacle(name, *pairing.ports[0]),
                                              handshake_obstacle(name, *pairing.ports[1])};
    const std::size_t end = found[0] ? 0 : 1;
    if (found[end]) {
        const bool both = found[0] == found[1] && pairing.ports[0]->name == pairing.ports[1]->name;
        return rejection_of(pairing,
                            fmt::format("{}{} {}", pairing.ports[end]->name,
                                        both ? "" : " of " + plan.name(end), found[end]->what),
                            found[end]->remedy, name);
    }
    if (name != "rdmacm" || !pairing.addresses[0].is_any()) return std::nullopt;
    return rejection_of(pairing,
                        "the ports have no kind of IP address in common, which rdmacm needs",
                        "give both an address on one subnet, or use --handshake cm", name);
}

/// Those that can serve both ports, in order. Rejects those that would have come before them.
std::vector<std::string_view> choose_handshakes(RouteDraft& plan, const Pairing& pairing) {
    const std::vector<std::string_view> order = handshake_order(plan, pairing);
    if (order.empty()) {
        plan.reject(
            rejection_of(pairing,
                         fmt::format("{} on {} and {} on {} have no handshake in common",
                                     plan.cards[0]->policy.handshake_source.text, plan.name(0),
                                     plan.cards[1]->policy.handshake_source.text, plan.name(1)),
                         "give both the same --handshake"));
    }
    std::vector<std::string_view> usable;
    for (const std::string_view name : order) {
        std::optional<Rejection> rejection = decline(plan, pairing, name);
        if (!rejection) usable.push_back(name);
        if (usable.empty()) plan.reject(std::move(*rejection));
    }
    return usable;
}

void negotiate_rate(const RouteDraft& plan, Candidate& rail) {
    const double link = rail.gbps[0] > 0 ? rail.gbps[0] : rail.payload_gbps;
    if (!plan.cards[0]->policy.negotiate_rate || !plan.cards[1]->policy.negotiate_rate) {
        for (std::size_t end = 0; end < 2; ++end) {
            rail.gbps[end] = static_cast<double>(rail.pairing.ports[end]->bits_per_second) / 1e9;
        }
    }
    for (const Card* card : plan.cards) {
        if (card->policy.rate_cap == 0) continue;
        const double cap = static_cast<double>(card->policy.rate_cap) / 1e9;
        rail.allowed = std::min(rail.allowed, cap / link);
        for (double& gbps : rail.gbps) gbps = gbps > 0 ? std::min(gbps, cap) : cap;
    }
}

}  // namespace

std::optional<Obstacle> handshake_obstacle(std::string_view handshake, const Port& port) {
    if (handshake == "rdmacm") {
        if (!port.addresses.empty()) return std::nullopt;
        return Obstacle{"has no IP address, which rdmacm needs",
                        port.iwarp ? "give it one" : "give it one, or use --handshake cm"};
    }
    if (port.iwarp) {
        return Obstacle{fmt::format("is iWARP, which {} cannot connect", handshake),
                        "use --handshake rdmacm"};
    }
    if (handshake == "xoob" && !port.xrc) {
        return Obstacle{"has no XRC, which xoob needs",
                        "use --handshake oob, or a ConnectX or later adapter"};
    }
    return std::nullopt;
}

void plan_verbs(RouteDraft& plan) {
    const auto has_verbs = [](const Port& port) { return !port.verbs.empty(); };
    for (const Pairing& pairing :
         pair_ports(plan, {"verbs", "verbs", use_verbs, has_verbs, "RDMA device"})) {
        const std::vector<std::string_view> handshakes = choose_handshakes(plan, pairing);
        if (handshakes.empty()) continue;
        Candidate rail = candidate_over("verbs", pairing, verbs_latency_us);
        rail.handshake = handshakes.front();
        rail.other_handshakes.assign(handshakes.begin() + 1, handshakes.end());
        rail.mtu = std::min(path_mtu(*pairing.ports[0]), path_mtu(*pairing.ports[1]));
        negotiate_rate(plan, rail);
        plan.candidates.push_back(rail);
    }
}

}  // namespace shunt::actors
