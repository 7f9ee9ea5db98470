#include <algorithm>

#include "actors/selector/pairing.hpp"

namespace shunt::actors {

namespace {

constexpr double tcp_latency_us = 20, loopback_latency_us = 10, loopback_gbps = 20;
/// IPv4 and TCP with timestamps inside the MTU; Ethernet's frame and gap outside it.
constexpr double header_bytes = 52, framing_bytes = 38;

void plan_loopback(RouteDraft& plan) {
    static const runtime::Port loopback{.name = "lo"};
    if (!plan.require(Network{"", "tcp", "tcp"})) return;
    const runtime::Ip ip = runtime::Ip::loopback();
    plan.candidates.push_back({.transport = "tcp",
                               .pairing = {{&loopback, &loopback}, {ip, ip}},
                               .payload_gbps = loopback_gbps,
                               .latency_us = loopback_latency_us});
}

}  // namespace

void plan_tcp(RouteDraft& plan) {
    if (plan.same_host()) return plan_loopback(plan);
    for (const Pairing& pairing : pair_ports(plan, {"tcp", "tcp", use_tcp})) {
        Candidate rail = candidate_over("tcp", pairing, tcp_latency_us);
        const std::uint32_t mtu = std::min(pairing.ports[0]->mtu, pairing.ports[1]->mtu);
        rail.mtu = static_cast<int>(std::clamp(mtu, 68U, 65536U));
        rail.payload_gbps *= (rail.mtu - header_bytes) / (rail.mtu + framing_bytes);
        plan.candidates.push_back(rail);
    }
}

}  // namespace shunt::actors
