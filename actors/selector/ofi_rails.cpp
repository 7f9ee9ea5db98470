#include <fmt/core.h>

#include <algorithm>

#include "actors/selector/ofi_ports.hpp"
#include "actors/selector/pairing.hpp"

namespace shunt::actors {

using runtime::Port;

namespace {

/// Low enough for a provider that the user has named to win on its port.
constexpr double ofi_latency_us = 1.2;

struct Kind {
    std::string_view qualifier, device;
};
constexpr std::array kinds{Kind{"psm", "PSM adapter"}, Kind{"usnic", "usNIC adapter"},
                           Kind{"ofi", "port but loopback"}};

bool require_same_provider(RouteDraft& plan) {
    const Both<std::string> named{plan.cards[0]->policy.ofi_provider,
                                  plan.cards[1]->policy.ofi_provider};
    if (named[0] == named[1]) return true;
    const auto says = [&](std::size_t end) {
        return plan.name(end) + " names " + (named[end].empty() ? "none" : named[end]);
    };
    plan.reject({.transport = "ofi",
                 .reason = fmt::format("the providers differ: {}, and {}", says(0), says(1)),
                 .remedy = "give both the same --ofi-provider"});
    return false;
}

void plan_kind(RouteDraft& plan, const Kind& kind, const PortNeeds& needs) {
    for (Pairing pairing : pair_ports(plan, needs)) {
        // A provider's address does not say which link it is local to.
        if (kind.qualifier == "psm" || pairing.addresses[0].is_link_local()) pairing.addresses = {};
        plan.candidates.push_back(candidate_over("ofi", pairing, ofi_latency_us));
    }
}

}  // namespace

void plan_ofi(RouteDraft& plan) {
    // Contexts are scarce, so none is spent inside a host.
    if (plan.same_host() || !require_same_provider(plan)) return;
    const std::string& named = plan.cards[0]->policy.ofi_provider;
    const auto needs_of = [&](const Kind& kind) {
        const auto serves = [&](const Port& port) {
            return ofi_qualifier(port, named) == kind.qualifier;
        };
        return PortNeeds{"ofi", kind.qualifier, use_ofi, serves, kind.device};
    };
    bool any = false;
    for (const Kind& kind : kinds) {
        const PortNeeds needs = needs_of(kind);
        if (std::ranges::none_of(plan.cards, [&](const Card* card) {
                return std::ranges::any_of(card->ports, needs.has_device);
            })) {
            continue;
        }
        any = true;
        plan_kind(plan, kind, needs);
    }
    if (any) return;
    // This tells whoever asked for ofi why there is none.
    for (const Kind& kind : std::span(kinds).first(2)) plan_kind(plan, kind, needs_of(kind));
}

UnaskedContexts unasked_contexts(const Card& local, const Card& remote) {
    const auto unasked = [&](const Port& port) {
        return needs_context(port, local.policy.ofi_provider) &&
               port.context == runtime::PsmContext::unasked;
    };
    UnaskedContexts found;
    if (std::ranges::none_of(local.ports, unasked) && std::ranges::none_of(remote.ports, unasked))
        return found;
    RouteDraft plan{.cards = {&local, &remote}};
    plan_ofi(plan);
    for (const Candidate& rail : plan.candidates) {
        if (unasked(*rail.pairing.ports[0])) found.local_ports.emplace_back(rail.port(0));
        found.remote |= unasked(*rail.pairing.ports[1]);
    }
    return found;
}

}  // namespace shunt::actors
