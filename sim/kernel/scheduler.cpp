#include "sim/kernel/scheduler.hpp"

namespace shunt::sim {

void Scheduler::set(Timer& timer, Time due) {
    timer.cancel();
    if (due == never) return;
    timer.due_ = std::max(due, now_);
    timers_.insert(timer);
}

void Scheduler::after(Duration delay, std::function<void()> action) {
    const Time due = runtime::after(now_, delay);
    if (due == never) return;
    auto* timer = new Timer(std::move(action));
    timer->disposable_ = true;
    timer->due_ = due;
    timers_.insert(*timer);
}

void Scheduler::advance(Time to) {
    now_ = to;
    ++events_;
    note(to.time_since_epoch().count());
}

bool Scheduler::step() {
    if (timers_.empty()) return false;
    Timer& timer = *timers_.begin();
    timer.cancel();
    const std::unique_ptr<Timer> owned(timer.disposable_ ? &timer : nullptr);
    advance(timer.due_);
    timer.action_();
    return true;
}

bool Scheduler::skip(Duration duration) {
    if (timers_.empty() || timers_.begin()->due_ <= now_ + duration) return false;
    advance(now_ + duration);
    return true;
}

void Scheduler::clear() {
    // One by one, because an action may own other timers.
    while (!timers_.empty()) {
        timers_.erase_and_dispose(timers_.begin(), [](Timer* timer) {
            if (timer->disposable_) delete timer;
        });
    }
}

}  // namespace shunt::sim
