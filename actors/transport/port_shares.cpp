#include "actors/transport/port_shares.hpp"

#include <algorithm>
#include <cmath>

namespace shunt::actors {

namespace {

/// The rest is for acknowledgements, and for senders that have only just begun.
constexpr double usable = 0.98;
/// A sender above this part of its limit would take more. Any other is given this much to grow.
constexpr double saturated = 0.8;
constexpr double least_change = 0.05;
/// A limit is told again this often, in case it was lost with the control channel.
constexpr unsigned reports_between_repeats = 16;

}  // namespace

double PortShares::fair_limit(double capacity) const {
    std::vector<double> demands;
    demands.reserve(senders_.size());
    for (const auto& [number, sender] : senders_) demands.push_back(sender.demand);
    std::ranges::sort(demands);
    auto left = static_cast<double>(demands.size());
    for (const double demand : demands) {
        if (demand > capacity / left) return capacity / left;
        capacity -= demand;
        left -= 1;
    }
    return demands.empty() ? 0 : demands.back() + capacity;
}

std::vector<PortShares::Share> PortShares::on_load(std::uint64_t sender, std::uint64_t rate,
                                                   std::uint64_t port_rate) {
    std::vector<Share> shares;
    bool repeat = false;
    if (rate != 0) {
        Sender& entry =
            senders_.try_emplace(sender, Sender{0, static_cast<double>(starting_share(port_rate))})
                .first->second;
        const double demand = static_cast<double>(rate) / saturated;
        entry.demand = demand >= entry.limit ? HUGE_VAL : demand;
        repeat = ++entry.reports % reports_between_repeats == 0;
    } else if (senders_.erase(sender) == 0) {
        return shares;
    } else {
        shares.push_back({sender, starting_share(port_rate)});
    }
    const double limit = fair_limit(usable * static_cast<double>(port_rate));
    for (auto& [number, entry] : senders_) {
        if (std::abs(limit - entry.limit) <= least_change * entry.limit &&
            !(repeat && number == sender))
            continue;
        entry.limit = limit;
        shares.push_back({number, static_cast<std::uint64_t>(limit)});
    }
    return shares;
}

}  // namespace shunt::actors
