// Shared memory and a program's own transports: those that need no port.

#include <fmt/core.h>

#include <algorithm>

#include "actors/selector/plan.hpp"
#include "actors/selector/words.hpp"

namespace shunt::actors {

namespace {

constexpr double shm_latency_us = 0.2, shm_gbps = 100;

bool require_one_host(RouteDraft& plan, std::string_view transport) {
    if (plan.same_host()) return true;
    plan.reject(
        {.transport = std::string(transport),
         .reason = fmt::format("{} is on another host than {}", plan.name(1), plan.name(0))});
    return false;
}

double believable_gbps(double claimed) { return claimed > 1e-6 && claimed < 1e6 ? claimed : 1; }

void plan_own(RouteDraft& plan, const TransportCard& own) {
    const std::string word = lower_case(own.name);
    if (!plan.require(own.name)) return;
    const TransportCard& other = *find_transport(*plan.cards[1], own.name);
    if ((own.same_host_only || other.same_host_only) && !require_one_host(plan, own.name)) return;
    if (const auto obstacle = plan.forbidden({own.type, word, word})) {
        plan.reject({.transport = own.name,
                     .reason = own.name + ' ' + obstacle->what,
                     .remedy = obstacle->remedy});
        return;
    }
    const Duration latency = std::max({own.latency, other.latency, Duration::zero()});
    plan.candidates.push_back(
        {.transport = own.name,
         .payload_gbps = std::min(believable_gbps(own.gbps), believable_gbps(other.gbps)),
         .latency_us = static_cast<double>(latency.count()) / 1000});
}

bool is_own(const TransportCard& card) {
    constexpr std::array<std::string_view, 5> built_in{"self", "shm", "tcp", "verbs", "ofi"};
    return std::ranges::count(built_in, card.name) == 0;
}

}  // namespace

void plan_shm(RouteDraft& plan) {
    if (!require_one_host(plan, "shm") || !plan.require(Network{"shm", "shm", "shm"})) return;
    plan.candidates.push_back(
        {.transport = "shm", .payload_gbps = shm_gbps, .latency_us = shm_latency_us});
}

void plan_own_transports(RouteDraft& plan) {
    for (const TransportCard& card : plan.cards[0]->transports) {
        if (is_own(card) && find_transport(*plan.cards[0], card.name) == &card)
            plan_own(plan, card);
    }
    for (const TransportCard& card : plan.cards[1]->transports) {
        if (is_own(card) && find_transport(*plan.cards[0], card.name) == nullptr) {
            plan.require(card.name);
        }
    }
}

}  // namespace shunt::actors
