#include "actors/selector/policy.hpp"

#include <fnmatch.h>

#include <algorithm>

namespace shunt::actors {

using runtime::Cidr;
using runtime::Port;

namespace {

bool lists_name(const PortRule& rule, const Port& port) {
    return std::ranges::any_of(rule.names, [&](const std::string& glob) {
        const auto fits = [&](const std::string& name) {
            return fnmatch(glob.c_str(), name.c_str(), FNM_CASEFOLD) == 0;
        };
        if (fits(port.name)) return true;
        return !port.verbs.empty() &&
               (fits(port.verbs) || fits(port.verbs + ':' + std::to_string(port.verbs_port)));
    });
}

bool lists_address(const PortRule& rule, const Cidr& address) {
    return std::ranges::any_of(rule.subnets,
                               [&](const Cidr& subnet) { return subnet.contains(address.ip); });
}

}  // namespace

std::string Network::text() const {
    if (type.empty() || type == qualifier) return std::string(qualifier);
    return std::string(type) + ':' + std::string(qualifier);
}

bool NetworkPattern::matches(const Network& network) const {
    return (type.empty() || type == network.type) &&
           (qualifier.empty() || qualifier == network.qualifier) &&
           (transport.empty() || transport == network.transport);
}

bool NetworkRule::allows(const Network& network) const {
    if (network.type.empty()) {
        return std::ranges::any_of(std::array{"eth", "ib", "opa"}, [&](const char* type) {
            return allows({type, network.qualifier, network.transport});
        });
    }
    return only == std::ranges::any_of(patterns, [&](const NetworkPattern& pattern) {
               return pattern.matches(network);
           });
}

bool PortRule::lists(const Port& port) const {
    return lists_name(*this, port) || std::ranges::any_of(port.addresses, [&](const Cidr& address) {
               return lists_address(*this, address);
           });
}

const NetworkRule* Policy::against(const Network& network) const {
    for (const NetworkRule& rule : networks) {
        if (!rule.allows(network)) return &rule;
    }
    return nullptr;
}

const PortRule* Policy::against(const Port& port, PortUse use) const {
    for (const PortRule& rule : ports) {
        if ((rule.uses & use) != 0 && rule.only != rule.lists(port)) return &rule;
    }
    return nullptr;
}

std::vector<Cidr> Policy::addresses(const Port& port, PortUse use) const {
    std::vector<Cidr> usable = port.addresses;
    std::erase_if(usable, [](const Cidr& a) { return a.ip.is_loopback() || a.ip.is_any(); });
    for (const PortRule& rule : ports) {
        if (!rule.only || (rule.uses & use) == 0 || lists_name(rule, port)) continue;
        std::erase_if(usable, [&](const Cidr& address) { return !lists_address(rule, address); });
    }
    std::ranges::stable_sort(usable, {}, [](const Cidr& address) {
        return std::pair(address.ip.is_link_local(), !address.ip.is_v4());
    });
    return usable;
}

}  // namespace shunt::actors
