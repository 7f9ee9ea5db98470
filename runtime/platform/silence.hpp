#pragma once

#include "runtime/platform/platform.hpp"

namespace shunt::runtime {

/// Tells a dead wire from a slow one and from a peer that is not reading, by the kernel's evidence:
/// data is waiting for the other kernel, and that has acknowledged nothing for too long.
class SilenceWatch {
public:
    /// With another way to the peer, a false alarm is cheap. The bound is three delayed ACKs.
    static constexpr Duration with_alternative = std::chrono::milliseconds(120);
    /// With none, TCP gets time for its own retransmissions first.
    static constexpr Duration without_alternative = std::chrono::milliseconds(1500);

    /// Returns whether the wire has been silent for longer than `patience` and four round trips.
    bool silent(const std::optional<WireHealth>& health, Time now, Duration patience) {
        if (!health || !health->expecting) {
            since_ = never;
        } else if (since_ == never || health->acknowledged_bytes != acknowledged_) {
            since_ = now;
            acknowledged_ = health->acknowledged_bytes;
        }
        return waiting() && now - since_ > patience + 4 * health->round_trip;
    }

    bool waiting() const { return since_ != never; }
    Time since() const { return since_; }

private:
    Time since_ = never;
    std::uint64_t acknowledged_ = 0;
};

}  // namespace shunt::runtime
