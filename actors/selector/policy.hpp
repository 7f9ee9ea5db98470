#pragma once

#include <array>
#include <tuple>

#include "runtime/platform/port.hpp"

namespace shunt::actors {

/// One way to move data: `ib`, `psm`, `ofi`. An empty type is the loopback of any IP network.
struct Network {
    std::string_view type{}, qualifier{}, transport{};

    /// As `--enable` takes it.
    std::string text() const;
};

/// A set of networks. An empty part matches anything.
struct NetworkPattern {
    std::string type{}, qualifier{}, transport{};
    /// As the user wrote it. Empty when the user did not.
    std::string typed{};

    bool matches(const Network& network) const;

    bool operator==(const NetworkPattern&) const = default;
    static auto fields(auto& self) {
        return std::tie(self.type, self.qualifier, self.transport, self.typed);
    }
};

/// The option behind a rule, for messages: `--enable`, and `--enable ib,eth`.
struct RuleSource {
    std::string option{}, text{};

    bool operator==(const RuleSource&) const = default;
    static auto fields(auto& self) { return std::tie(self.option, self.text); }
};

/// Only, or else all but, these networks.
struct NetworkRule {
    bool only = false;
    std::vector<NetworkPattern> patterns{};
    RuleSource source{};

    bool allows(const Network& network) const;

    bool operator==(const NetworkRule&) const = default;
    static auto fields(auto& self) { return std::tie(self.only, self.patterns, self.source); }
};

/// What a port is used for, as bits.
enum PortUse : std::uint8_t {
    use_tcp = 1,
    use_verbs = 2,
    use_ofi = 4,
    use_control = 8,
    use_data = use_tcp | use_verbs | use_ofi,
};

/// Only, or else all but, these of the endpoint's own ports.
struct PortRule {
    bool only = false;
    std::uint8_t uses = 0;
    /// Globs for the names of ports and of their devices.
    std::vector<std::string> names{};
    std::vector<runtime::Cidr> subnets{};
    RuleSource source{};

    bool lists(const runtime::Port& port) const;

    bool operator==(const PortRule&) const = default;
    static auto fields(auto& self) {
        return std::tie(self.only, self.uses, self.names, self.subnets, self.source);
    }
};

/// The verbs handshakes, in the order in which they are tried by default.
inline constexpr std::array<std::string_view, 4> all_handshakes{"rdmacm", "cm", "oob", "xoob"};

/// What one end allows. It travels in the card.
struct Policy {
    std::vector<NetworkRule> networks{};
    std::vector<PortRule> ports{};
    /// Empty for the default order.
    std::vector<std::string> handshakes{};
    RuleSource handshake_source{};
    bool negotiate_rate = true;
    /// In signalling bits a second, or 0 for none.
    std::uint64_t rate_cap = 0;
    /// Empty unless the user has named one.
    std::string ofi_provider{};
    /// For the job's ranks on one host.
    std::uint32_t max_contexts = ~std::uint32_t{0};

    /// The rule that forbids it, or null.
    const NetworkRule* against(const Network& network) const;
    const PortRule* against(const runtime::Port& port, PortUse use) const;

    /// The addresses of an allowed port that it may use. A subnet that picks a port picks its
    /// address too. IPv4 comes first, and link-local addresses last.
    std::vector<runtime::Cidr> addresses(const runtime::Port& port, PortUse use) const;

    bool operator==(const Policy&) const = default;
    static auto fields(auto& self) {
        return std::tie(self.networks, self.ports, self.handshakes, self.handshake_source,
                        self.negotiate_rate, self.rate_cap, self.ofi_provider, self.max_contexts);
    }
};

}  // namespace shunt::actors
