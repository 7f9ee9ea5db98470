#include "actors/transport/port_shares.hpp"

#include <algorithm>
#include <cmath>

namespace shunt::actors {

namespace {

/// The rest is for headers, acknowledgements and senders that have only just begun.
constexpr double usable = 0.95;
/// A sender above this part of its limit would take more. Any other is given this much to grow.
constexpr double saturated = 0.8;
constexpr double least_change = 0.05;
/// A limit is told again this often, in case it was lost with the control channel.
constexpr unsigned reports_between_repeats = 16;

}  // namespace

double PortShares::fair_limit(double capacity) const {
    // The rate of its queue pair already holds a lone sender to the port's.
    if (senders_.size() < 2) return 0;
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
    return 0;
}

std::vector<PortShares::Share> PortShares::on_load(std::uint64_t sender, std::uint64_t rate,
                                                   std::uint64_t port_rate) {
    std::vector<Share> shares;
    bool repeat = false;
    if (rate != 0) {
        Sender& entry = senders_[sender];
        const double demand = static_cast<double>(rate) / saturated;
        entry.demand = entry.limit != 0 && demand >= entry.limit ? HUGE_VAL : demand;
        repeat = ++entry.reports % reports_between_repeats == 0;
    } else if (const auto gone = senders_.extract(sender); !gone) {
        return shares;
    } else if (gone.mapped().limit != 0) {
        shares.push_back({sender, 0});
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
