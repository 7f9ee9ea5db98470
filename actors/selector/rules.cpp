#include "actors/selector/rules.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "actors/selector/mca.hpp"

namespace shunt::actors {

namespace {

RuleSource source_of(const Choice& choice) { return {choice.option(), choice.text()}; }

std::vector<std::string> plain_list(const std::string& value, std::string_view opposite) {
    if (value.find('^') != std::string::npos) {
        refuse(fmt::format("^ belongs to --mca btl and mtl; to exclude, use {}", opposite));
    }
    return split(value);
}

std::vector<NetworkPattern> read_networks(const Choice& choice, const Registry& registry,
                                          std::vector<std::string>& notices) {
    return read_choice(choice, [&](const std::string& value) {
        if (choice.mca) return mca_networks(choice, registry, notices);
        std::vector<NetworkPattern> patterns;
        for (const std::string& item : plain_list(value, "--disable")) {
            patterns.push_back(registry.parse(item));
        }
        return patterns;
    });
}

/// Whether the rule forbids every network that the pattern stands for.
bool cancels(const NetworkRule& rule, const NetworkPattern& wanted, const Registry& registry) {
    return std::ranges::none_of(registry.services(), [&](const Registry::Service& service) {
        const Network network{service.type, service.qualifier, service.transport};
        return wanted.matches(network) && rule.allows(network);
    });
}

struct PortOption {
    std::string_view meaning;
    bool only;
    std::uint8_t uses;
};

constexpr std::array port_options{PortOption{"interface", true, use_data | use_control},
                                  PortOption{"control-interface", true, use_control},
                                  PortOption{"mca btl_tcp_if_include", true, use_tcp},
                                  PortOption{"mca btl_openib_if_include", true, use_verbs},
                                  PortOption{"exclude-interface", false, use_data | use_control},
                                  PortOption{"mca oob_tcp_if_exclude", false, use_control},
                                  PortOption{"mca btl_tcp_if_exclude", false, use_tcp},
                                  PortOption{"mca btl_openib_if_exclude", false, use_verbs}};

PortRule read_ports(const Choice& choice, const PortOption& option) {
    return read_choice(choice, [&](const std::string& value) {
        PortRule rule{.only = option.only, .uses = option.uses, .source = source_of(choice)};
        for (const std::string& item : plain_list(value, "--exclude-interface")) {
            if (const auto subnet = runtime::Cidr::parse(item)) {
                rule.subnets.push_back(*subnet);
            } else if (item.find('/') != std::string::npos) {
                refuse(fmt::format("'{}' is no subnet; write it like 10.1.0.0/16", item));
            } else {
                rule.names.push_back(item);
            }
        }
        return rule;
    });
}

/// An item of `wanted` that `banned` takes away for every use.
std::optional<std::string> cancelled_port(const PortRule& wanted, const PortRule& banned) {
    if ((wanted.uses & ~banned.uses) != 0) return std::nullopt;
    for (const std::string& name : wanted.names) {
        const bool is_glob = name.find_first_of("*?[") != std::string::npos;
        if (is_glob ? std::ranges::count(banned.names, name) != 0 : banned.lists({.name = name})) {
            return name;
        }
    }
    for (const runtime::Cidr& subnet : wanted.subnets) {
        for (const runtime::Cidr& wider : banned.subnets) {
            if (wider.prefix <= subnet.prefix && wider.contains(subnet.ip)) return subnet.text();
        }
    }
    return std::nullopt;
}

std::vector<std::string> read_handshakes(const Choice& choice) {
    return read_choice(choice, [](const std::string& value) {
        const std::vector<std::string> valid(all_handshakes.begin(), all_handshakes.end());
        std::vector<std::string> names;
        for (std::string name : plain_list(lower_case(value), "--mca btl_openib_cpc_exclude")) {
            if (name == "ibcm" || name == "udcm") name = "cm";
            if (name == "rdma_cm") name = "rdmacm";
            if (name == "xrc") name = "xoob";
            if (std::ranges::count(valid, name) == 0)
                refuse(unknown_name("handshake", name, valid));
            if (std::ranges::count(names, name) == 0) names.push_back(name);
        }
        return names;
    });
}

}  // namespace

const Choice* find_choice(std::span<const Choice> choices, std::string_view meaning) {
    const auto found = std::ranges::find(choices, meaning, &Choice::meaning);
    return found == choices.end() ? nullptr : &*found;
}

std::vector<NetworkRule> network_rules(std::span<const Choice> choices, const Registry& registry,
                                       std::vector<std::string>& notices) {
    NetworkRule only{.only = true};
    std::vector<const Choice*> wanted_by;
    bool exact = false;
    for (const Choice& choice : choices) {
        if (choice.meaning() != "enable") continue;
        for (NetworkPattern& pattern : read_networks(choice, registry, notices)) {
            only.patterns.push_back(std::move(pattern));
            wanted_by.push_back(&choice);
        }
        exact |= choice.name == "btl";
        const std::string before = only.source.text.empty() ? "" : only.source.text + ' ';
        only.source = {choice.option(), before + choice.text()};
    }

    std::vector<NetworkRule> rules;
    for (const Choice& choice : choices) {
        if (choice.meaning() != "disable") continue;
        NetworkRule rule{false, read_networks(choice, registry, notices), source_of(choice)};
        if (!rule.allows({"self", "self", "self"})) {
            notices.push_back(choice.cited() + ": self is always on");
        }
        for (std::size_t i = 0; i < only.patterns.size(); ++i) {
            if (!cancels(rule, only.patterns[i], registry)) continue;
            contradiction(*wanted_by[i], choice, "nothing is left of " + only.patterns[i].typed);
        }
        rules.push_back(std::move(rule));
    }
    if (!exact) only.patterns.push_back({.transport = "shm"});
    if (!only.source.text.empty()) rules.push_back(std::move(only));
    return rules;
}

std::vector<PortRule> port_rules(std::span<const Choice> choices) {
    std::vector<PortRule> rules;
    std::vector<const Choice*> made_by;
    for (const PortOption& option : port_options) {
        const Choice* choice = find_choice(choices, option.meaning);
        if (choice == nullptr) continue;
        PortRule rule = read_ports(*choice, option);
        if (option.meaning == "interface" && find_choice(choices, "control-interface") != nullptr) {
            rule.uses = use_data;
        }
        for (std::size_t i = 0; i < rules.size() && !rule.only; ++i) {
            const auto item = rules[i].only ? cancelled_port(rules[i], rule) : std::nullopt;
            if (item) contradiction(*made_by[i], *choice, *item + " is in both");
        }
        rules.push_back(std::move(rule));
        made_by.push_back(choice);
    }
    return rules;
}

void set_handshakes(Policy& policy, std::span<const Choice> choices) {
    const Choice* wanted = find_choice(choices, "handshake");
    const Choice* banned = find_choice(choices, "mca btl_openib_cpc_exclude");
    if (wanted != nullptr) {
        policy.handshakes = read_handshakes(*wanted);
        policy.handshake_source = source_of(*wanted);
    } else if (banned != nullptr) {
        policy.handshakes.assign(all_handshakes.begin(), all_handshakes.end());
        policy.handshake_source = source_of(*banned);
    }
    if (banned == nullptr) return;
    for (const std::string& name : read_handshakes(*banned)) {
        if (std::erase(policy.handshakes, name) != 0 && wanted != nullptr) {
            contradiction(*wanted, *banned, name + " is in both");
        }
    }
    if (policy.handshakes.empty()) {
        refuse(banned->cited() + " leaves no handshake; to do without verbs, use --disable verbs");
    }
}

}  // namespace shunt::actors
