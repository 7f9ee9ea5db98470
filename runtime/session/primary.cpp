// Which of several active lanes carries the envelopes.
#include "runtime/session/session.hpp"
#include "runtime/session/striping.hpp"

namespace shunt::runtime {

void Session::compare_primary(Time now) {
    const bool in_dialogue = active_lanes_ > 1 && usable() && outgoing_.empty() &&
                             incoming_.empty() && log_.bytes() < RateMeter::backlog_bytes &&
                             !outages_.open();
    const PrimaryTrials::Verdict verdict =
        primary_trials_.on_tick(now, envelope_bytes_, in_dialogue);
    if (verdict == PrimaryTrials::Verdict::go_back) prefer(find_lane(incumbent_));
    if (verdict != PrimaryTrials::Verdict::try_another) return;
    Lane* challenger = worth_a_trial(*primary_, lanes_, primary_trials_.bytes_per_second(), now);
    if (challenger == nullptr) return;
    challenger->tried_at = primary_->tried_at = now;
    incumbent_ = primary_->id;
    primary_trials_.start();
    prefer(challenger);
}

/// Answers travel best on the lane of their questions, so the peer is asked to follow.
void Session::prefer(Lane* lane) {
    if (lane == nullptr || !lane->active || lane == primary_) return;
    switch_primary(lane);
    emit_control(FrameKind::prefer, lane->id);
}

void Session::on_preferred(RailId id) {
    Lane* lane = find_lane(id);
    if (lane == nullptr || !lane->active || lane == primary_ ||
        log_.bytes() >= RateMeter::backlog_bytes)
        return;
    primary_trials_.call_off(work_.platform.now());
    switch_primary(lane);
}

}  // namespace shunt::runtime
