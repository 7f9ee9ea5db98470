// What the user named and the endpoint lacks.

#include <fmt/core.h>

#include <algorithm>

#include "actors/selector/ofi_ports.hpp"
#include "actors/selector/plan.hpp"
#include "actors/selector/words.hpp"

namespace shunt::actors {

using runtime::Port;

namespace {

/// Why no network that the pattern stands for can be used. Empty if one can.
std::string why_unmet(const Card& card, const NetworkPattern& pattern) {
    std::string why = "this host has no port for it";
    bool met = false;
    const auto consider = [&](const Network& network, std::string_view name, const Port* port) {
        const TransportCard* transport = find_transport(card, name);
        if (transport == nullptr || !pattern.matches(network)) return;
        if (!transport->unusable.empty()) {
            why = transport->unusable;
        } else if (port != nullptr && !port->up) {
            why = port->name + " is down";
        } else {
            met = true;
        }
    };
    for (const TransportCard& transport : card.transports) {
        const std::string word = lower_case(transport.name);
        if (word == "verbs" || word == "ofi") continue;
        consider({transport.type.empty() ? word : transport.type, word, word}, transport.name,
                 nullptr);
    }
    for (const Port& port : card.ports) {
        if (port.host_only) continue;
        if (!port.addresses.empty()) consider({port.type, "tcp", "tcp"}, "tcp", &port);
        if (!port.verbs.empty()) consider({port.type, "verbs", "verbs"}, "verbs", &port);
        const std::string_view qualifier = ofi_qualifier(port, card.policy.ofi_provider);
        if (!qualifier.empty()) consider({port.type, qualifier, "ofi"}, "ofi", &port);
    }
    return met ? "" : why;
}

void add_networks(const Card& card, std::vector<std::string>& lines) {
    for (const NetworkRule& rule : card.policy.networks) {
        for (const NetworkPattern& pattern : rule.patterns) {
            if (!rule.only || pattern.typed.empty()) continue;
            if (const std::string why = why_unmet(card, pattern); !why.empty()) {
                lines.push_back(
                    fmt::format("{}: {} cannot be used: {}", rule.source.text, pattern.typed, why));
            }
        }
    }
}

/// Why no port that a rule of one item lists can be used. Empty if one can.
std::string why_unmet(const Card& card, const PortRule& item, const std::string& typed) {
    if (item.lists({.name = "lo", .addresses = {{runtime::Ip::loopback(), 8}}})) return {};
    std::vector<std::string> names;
    std::string why;
    for (const Port& port : card.ports) {
        names.push_back(port.name);
        if (!port.verbs.empty() && std::ranges::count(names, port.verbs) == 0) {
            names.push_back(port.verbs);
        }
        if (!item.lists(port)) continue;
        if (port.up && !port.host_only) return {};
        why = port.name + (port.up ? " does not lead out of this host" : " is down");
    }
    if (!why.empty()) return why;
    if (names.empty()) return "this host has no port but loopback";
    return unknown_name("port", typed, names);
}

void add_ports(const Card& card, std::vector<std::string>& lines) {
    for (const PortRule& rule : card.policy.ports) {
        if (!rule.only) continue;
        const auto check = [&](const PortRule& item, const std::string& typed) {
            if (const std::string why = why_unmet(card, item, typed); !why.empty()) {
                lines.push_back(fmt::format("{}: {}", rule.source.text, why));
            }
        };
        for (const std::string& name : rule.names) check({.names = {name}}, name);
        for (const auto& subnet : rule.subnets) check({.subnets = {subnet}}, subnet.text());
    }
}

void add_verbs_settings(const Card& card, std::vector<std::string>& lines) {
    const Policy& policy = card.policy;
    if (policy.handshakes.empty() && policy.rate_cap == 0) return;
    const std::string& source = policy.handshake_source.text;
    if (const std::string why = why_unmet(card, {.transport = "verbs"}); !why.empty()) {
        const auto say = [&](const std::string& option) {
            lines.push_back(
                fmt::format("{} applies to verbs, which cannot be used: {}", option, why));
        };
        if (!policy.handshakes.empty()) say(source);
        if (policy.rate_cap != 0) say("the cap of --rate");
        return;
    }
    if (policy.handshake_source.option.ends_with("exclude")) return;
    for (const std::string& handshake : policy.handshakes) {
        std::string line;
        for (const Port& port : card.ports) {
            if (port.verbs.empty()) continue;
            const std::optional<Obstacle> obstacle = handshake_obstacle(handshake, port);
            line.clear();
            if (!obstacle) break;
            line =
                fmt::format("{}: {} {}; {}", source, port.name, obstacle->what, obstacle->remedy);
        }
        if (!line.empty()) lines.push_back(line);
    }
}

void add_provider(const Card& card, std::vector<std::string>& lines) {
    const std::string& named = card.policy.ofi_provider;
    const TransportCard* transport = find_transport(card, "ofi");
    if (named.empty() || transport == nullptr) return;
    const std::string why =
        transport->unusable.empty() ? why_unmet(card, {.transport = "ofi"}) : transport->unusable;
    if (!why.empty() &&
        std::ranges::none_of(lines, [&](const auto& line) { return line.ends_with(why); }))
        lines.push_back(fmt::format("--ofi-provider {} cannot be used: {}", named, why));
}

}  // namespace

std::vector<std::string> unmet_wishes(const Card& card) {
    std::vector<std::string> lines;
    add_networks(card, lines);
    add_provider(card, lines);
    add_ports(card, lines);
    add_verbs_settings(card, lines);
    return lines;
}

}  // namespace shunt::actors
