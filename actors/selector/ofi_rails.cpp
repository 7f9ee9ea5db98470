#include "actors/selector/pairing.hpp"

namespace shunt::actors {

void plan_ofi(RouteDraft& plan) {
    constexpr double psm_latency_us = 1.2;
    // Contexts are scarce, so none is spent inside a host.
    if (plan.same_host()) return;
    const auto has_psm = [](const runtime::Port& port) { return port.psm_contexts > 0; };
    for (Pairing pairing : pair_ports(plan, {"ofi", "psm", use_ofi, has_psm, "PSM adapter"})) {
        pairing.addresses = {};
        plan.candidates.push_back(candidate_over("ofi", pairing, psm_latency_us));
    }
}

}  // namespace shunt::actors
