#pragma once

#include <algorithm>
#include <utility>

#include "runtime/platform/platform.hpp"

namespace shunt::runtime {

/// Finds the lane on which a dialogue of short messages runs quickest. Such traffic builds no
/// backlog that could be timed, so another lane gets it for a few ticks, and the rates are
/// compared.
class PrimaryTrials {
public:
    enum class Verdict { none, try_another, keep, go_back };

    bool under_way() const { return on_trial_; }
    double bytes_per_second() const { return best_; }

    /// `position` is the bytes of envelopes so far. `try_another` is followed by `start`, or not.
    Verdict on_tick(Time now, std::uint64_t position, bool in_dialogue) {
        const std::uint64_t bytes = position - std::exchange(position_, position);
        const Duration time = now - std::exchange(last_tick_, now);
        if (!in_dialogue || bytes < least_bytes || time > longest_tick)
            return end(Verdict::go_back, now);
        // The first tick shows what the path lets through in a burst.
        const double rate =
            static_cast<double>(bytes) / std::chrono::duration<double>(time).count();
        if (++ticks_ > 1) best_ = std::max(rate, std::exchange(last_, rate));
        if (on_trial_ && rate < clearly_slower * to_beat_) return end(Verdict::go_back, now);
        if (ticks_ < 3) return Verdict::none;
        if (on_trial_)
            return end(best_ > clearly_quicker * to_beat_ ? Verdict::keep : Verdict::go_back, now);
        return now >= next_trial_ ? Verdict::try_another : Verdict::none;
    }

    void start() {
        on_trial_ = true;
        to_beat_ = best_;
        ticks_ = 0;
        last_ = 0;
    }

    /// Something else has chosen the lane, which is left alone for a while.
    void call_off(Time now) {
        on_trial_ = true;
        end(Verdict::none, now);
    }

private:
    static constexpr std::uint64_t least_bytes = 8 << 10;
    static constexpr double clearly_quicker = 1.1, clearly_slower = 0.8;
    static constexpr Duration longest_tick = std::chrono::milliseconds(50),
                              longest_rest = std::chrono::seconds(10);

    Verdict end(Verdict verdict, Time now) {
        ticks_ = 0;
        last_ = 0;
        if (!std::exchange(on_trial_, false)) return Verdict::none;
        next_trial_ = now + std::exchange(rest_, std::min(4 * rest_, longest_rest));
        return verdict;
    }

    std::uint64_t position_ = 0;
    Time last_tick_{}, next_trial_{};
    Duration rest_ = std::chrono::milliseconds(250);
    /// Rates: of the last tick, the better of the last two, and that of the lane before the trial.
    double last_ = 0, best_ = 0, to_beat_ = 0;
    int ticks_ = 0;
    bool on_trial_ = false;
};

}  // namespace shunt::runtime
