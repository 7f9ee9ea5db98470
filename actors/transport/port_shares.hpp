#pragma once

#include <map>
#include <vector>

#include "runtime/engine/messages.hpp"

namespace shunt::actors {

/// Divides a port among the senders that load it. All get the same limit: the highest at which
/// they fit, given that some use less. No I/O and no clock. Rates are payload bits a second.
class PortShares {
public:
    struct Share {
        std::uint64_t sender;

        std::uint64_t bits_per_second;
        bool operator==(const Share&) const = default;
    };

    /// The limit of a sender that is not active, so that several can begin at once.
    static std::uint64_t starting_share(std::uint64_t port_rate) { return port_rate / 4; }

    /// `rate` is as in `RailLoad`. Returns the limits that senders should be told.
    std::vector<Share> on_load(std::uint64_t sender, std::uint64_t rate, std::uint64_t port_rate);

private:
    struct Sender {
        double demand = 0, limit = 0;
        unsigned reports = 0;
    };

    double fair_limit(double capacity) const;

    std::map<std::uint64_t, Sender> senders_;
};

}  // namespace shunt::actors
