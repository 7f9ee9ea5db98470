// Describes a session for `shunt status`.
#include "runtime/engine/snapshot.hpp"
#include "runtime/session/session.hpp"
#include "runtime/support/quantity.hpp"

namespace shunt::runtime {

namespace {

/// Beyond a delayed acknowledgement.
constexpr Duration worrying_silence = std::chrono::milliseconds(100);
constexpr std::size_t most_rejections = 16;

std::string health_of(const Lane& lane, Time now) {
    if (lane.failed()) return "failed: " + lane.rail->failure();
    if (lane.silence.waiting() && now - lane.silence.since() > worrying_silence)
        return "silent for " + format_duration(now - lane.silence.since());
    if (lane.suspect) return "suspect";
    return lane.rail->blocked() ? "full" : "ok";
}

}  // namespace

void Session::list_in(Snapshot& snapshot) const {
    Snapshot::PeerState& entry = snapshot.peers.emplace_back();
    entry.peer = peer_;
    if (ended_) {
        entry.state = failure_.code == Errc::peer_left ? "left" : "lost";
        if (failure_.cause) entry.cause = *failure_.cause;
        return;
    }
    if (has_rail()) {
        entry.state = parting_ ? "parting" : "connected";
    } else {
        entry.state = eager_below_ == 0 ? "connecting" : "reconnecting";
    }
    entry.credit_bytes = credit_;
    entry.unacknowledged_bytes = log_.bytes();
    entry.route = route();
    entry.route.rejected.resize(std::min(entry.route.rejected.size(), most_rejections));
    const auto add = [&](const Lane& lane, const char* role) {
        const std::optional<WireHealth> health = lane.rail->health(work_.platform);
        entry.rails.push_back({lane.name(), role, health_of(lane, work_.platform.now()),
                               lane.payload_bytes, lane.unreceipted(),
                               health ? health->round_trip : Duration{}});
    };
    for (const auto& lane : lanes_) add(*lane, lane->active ? "active" : "standby");
    for (const auto& lane : trials_) add(*lane, "trial");
}

}  // namespace shunt::runtime
