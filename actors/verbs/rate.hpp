#pragma once

#include <cstdint>
#include <tuple>

/// The rate of a queue pair, from what its two ends have told each other. No I/O and no clock.
/// Rates are in bits a second, and 0 is unknown, or no limit.
namespace shunt::actors {

struct RateOffer {
    /// Of the end's port.
    std::uint64_t signalling = 0, payload = 0;
    /// From `--rate`.
    std::uint64_t cap = 0;
    bool negotiate = true;

    static auto fields(auto& self) {
        return std::tie(self.signalling, self.payload, self.cap, self.negotiate);
    }
};

/// The rate at which one end sends.
struct Rate {
    std::uint64_t signalling = 0, payload = 0;
    /// An `ibv_rate`: the lowest that is not below the rate, or 0 for the port's own.
    std::uint8_t static_rate = 0;
    /// The device will not keep to the rate by itself.
    bool needs_pacer = false;
    /// Our port is the slower one, so we divide it among its senders; or the peer's is.
    bool divides_port = false, awaits_share = false;
};

/// `path_code` is the `ibv_rate` of the path record, or 0. Only InfiniBand obeys a static rate.
Rate agree_on_rate(const RateOffer& mine, const RateOffer& theirs, std::uint8_t path_code,
                   bool infiniband);

}  // namespace shunt::actors
