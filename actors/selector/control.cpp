#include <algorithm>

#include "actors/selector/pairing.hpp"

namespace shunt::actors {

using runtime::Port;

std::vector<Port> control_ports(const Card& card) {
    std::vector<Port> ports;
    for (const Port& port : card.ports) {
        if (port.host_only || card.policy.against(port, use_control) != nullptr) continue;
        ports.emplace_back(port).addresses = card.policy.addresses(port, use_control);
        if (ports.back().addresses.empty()) ports.pop_back();
    }
    std::ranges::stable_sort(ports, {}, [](const Port& port) {
        return std::tuple(!port.up, port.addresses.front().ip.is_link_local(), port.type != "eth",
                          ~port.bits_per_second);
    });
    return ports;
}

std::vector<Pairing> plan_control(RouteDraft& plan) {
    // Why a port carries no control traffic is of interest only when none does.
    RouteDraft trial{.cards = plan.cards};
    std::vector<Pairing> pairings = pair_ports(trial, {"control", "", use_control});
    if (pairings.empty()) {
        for (Rejection& rejection : trial.rejected) plan.reject(std::move(rejection));
    }
    std::ranges::stable_sort(pairings, {}, [](const Pairing& pairing) {
        const Port &a = *pairing.ports[0], &b = *pairing.ports[1];
        return std::tuple(pairing.reach, a.type != "eth" || b.type != "eth", -pairing.likeness,
                          ~std::min(a.bits_per_second, b.bits_per_second));
    });
    return pairings;
}

}  // namespace shunt::actors
