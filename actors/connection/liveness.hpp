#pragma once

#include <algorithm>
#include <utility>

#include "actors/protocols.hpp"

namespace shunt::actors {

/// Decides when a peer is gone, and when to dial it again. No I/O and no clock.
class Liveness {
public:
    Liveness(Duration timeout, Time now) : timeout_(timeout), interval_(timeout), last_beat_(now) {
        agree_on(timeout);
    }

    /// Beats often enough for the less patient end.
    void agree_on(Duration peer_timeout) {
        using namespace std::chrono_literals;
        interval_ = std::clamp<Duration>(std::min(timeout_, peer_timeout) / 6, 1ms, 5s);
    }

    /// The peer's process has shown that it runs.
    void on_heard() {
        unheard_ = {};
        heard_since_beat_ = true;
    }
    void on_rails(bool any) {
        if (any) railless_ = {};
        railless_since_beat_ &= !any;
    }

    /// Returns whether rails have done nothing but connect and starve for the whole timeout.
    bool on_rail_broke(bool starved, Time now) {
        if (!starved || now - last_starved_ > starvation_gap) starving_since_ = runtime::never;
        if (!starved) return false;
        last_starved_ = now;
        starving_since_ = std::min(starving_since_, now);
        return now - starving_since_ >= timeout_;
    }

    void on_connected() {
        absent_since_ = runtime::never;
        failed_dials_ = 0;
        on_heard();
    }

    /// Returns whether the failure proves that the peer's process is gone.
    bool on_dial_failed(HandshakeEnded::Result result, bool has_rails, Time now) {
        using Result = HandshakeEnded::Result;
        ++failed_dials_;
        if (has_rails || (result != Result::gone && result != Result::absent)) {
            absent_since_ = runtime::never;
            return false;
        }
        // A firewall, or a reset that meets the dial, refuses as an empty port does. So the
        // refusals must last, and meanwhile the peer can dial us.
        absent_since_ = std::min(absent_since_, now);
        if (result == Result::gone) return now - absent_since_ >= call_back_time;
        // The silent ways may yet come back, and show that the refusal was a firewall's.
        return now - absent_since_ >= timeout_ / 2;
    }

    Duration redial_delay() const {
        using namespace std::chrono_literals;
        return std::min<Duration>(2ms * (1 << std::min(failed_dials_, 10)), 250ms);
    }

    Time next_beat() const { return last_beat_ + interval_; }

    enum class Verdict { alive, silent, no_rail };
    /// Time that this process spent stopped does not count against the peer.
    Verdict beat(Time now, bool needs_rail) {
        const Duration awake = std::min(now - std::exchange(last_beat_, now), 2 * interval_);
        if (!std::exchange(heard_since_beat_, false)) unheard_ += awake;
        if (std::exchange(railless_since_beat_, needs_rail) && needs_rail) railless_ += awake;
        // The peer may have run for one more interval after it was last heard.
        if (unheard_ >= timeout_ && unheard_ - timeout_ >= interval_) return Verdict::silent;
        return railless_ >= timeout_ ? Verdict::no_rail : Verdict::alive;
    }

private:
    static constexpr Duration call_back_time = std::chrono::seconds(1);
    /// Longer than it takes to dial a rail and find it silent.
    static constexpr Duration starvation_gap = std::chrono::seconds(5);

    Duration timeout_, interval_;
    Time last_beat_;
    Duration unheard_{}, railless_{};
    bool heard_since_beat_ = false, railless_since_beat_ = false;

    Time absent_since_ = runtime::never, starving_since_ = runtime::never, last_starved_{};
    int failed_dials_ = 0;
};

}  // namespace shunt::actors
