#pragma once

#include <utility>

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
        return waiting() && now - since_ > patience + health->grace + 4 * health->round_trip;
    }

    bool waiting() const { return since_ != never; }
    Time since() const { return since_; }

private:
    Time since_ = never;
    std::uint64_t acknowledged_ = 0;
};

/// How long a rail usually waits for an acknowledgement: a maximum that decays. A packet counts
/// only when all of it has arrived, which takes long on a crowded port.
class UsualWait {
public:
    /// `acknowledged` grows with each acknowledgement.
    Duration note(std::uint64_t acknowledged, bool expecting, Time now) {
        if (std::exchange(acknowledged_, acknowledged) != acknowledged) {
            usual_ = std::max(usual_ - usual_ / 64, last_);
            since_ = never;
        }
        if (expecting) since_ = std::min(since_, now);
        last_ = now - std::min(since_, now);
        return usual_;
    }

private:
    std::uint64_t acknowledged_ = 0;
    Time since_ = never;
    Duration last_{}, usual_{};
};

}  // namespace shunt::runtime
