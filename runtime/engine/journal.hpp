#pragma once

#include <deque>

#include "runtime/platform/log.hpp"
#include "shunt/event.hpp"

namespace shunt::runtime {

/// An endpoint's counters, and the events that its program has not seen yet.
class Journal {
public:
    Journal(const Log& log, int job_size) : log_(log), job_size_(job_size) {}

    void record(Event event, LogLevel level) {
        log_.write(level, event.text);
        if (event.kind == Event::Kind::peer_lost) ++stats.peers_lost;
        if (event.kind == Event::Kind::failback) ++stats.failbacks;
        if (event.kind == Event::Kind::failover) {
            ++stats.failovers;
            stats.longest_failover = std::max(stats.longest_failover, event.took);
        }
        if (events_.size() >= (observed_ ? observed_limit : unobserved_limit)) events_.pop_front();
        events_.push_back(std::move(event));
    }

    void set_observed(bool observed) { observed_ = observed; }
    bool has_event() const { return observed_ && !events_.empty(); }
    Event take_event() {
        Event event = std::move(events_.front());
        events_.pop_front();
        return event;
    }

    std::string name(Peer peer) const { return peer_name(peer, job_size_); }
    const Log& log() const { return log_; }

    Stats stats;

private:
    /// Beyond these, the oldest events are dropped.
    static constexpr std::size_t unobserved_limit = 256, observed_limit = 1 << 20;

    bool observed_ = false;
    std::deque<Event> events_;
    const Log& log_;
    int job_size_;
};

}  // namespace shunt::runtime
