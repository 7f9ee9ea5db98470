#pragma once

#include <boost/intrusive/set.hpp>

#include "runtime/platform/platform.hpp"
#include "sim/kernel/random.hpp"

namespace shunt::sim {

using runtime::never;
using namespace std::chrono_literals;

class Fibre;

using AutoUnlink = boost::intrusive::link_mode<boost::intrusive::auto_unlink>;

/// An action that can be scheduled again and again. Destroying it cancels it.
class Timer : public boost::intrusive::set_base_hook<AutoUnlink> {
public:
    explicit Timer(std::function<void()> action) : action_(std::move(action)) {}
    Timer(const Timer&) = delete;

    bool pending() const { return is_linked(); }
    void cancel() { unlink(); }
    bool operator<(const Timer& other) const { return due_ < other.due_; }

private:
    friend class Scheduler;

    std::function<void()> action_;
    Time due_{};
    bool disposable_ = false;
};

/// Virtual time. Events that are due together run in the order in which they were scheduled.
class Scheduler {
public:
    explicit Scheduler(std::uint64_t seed) : random(seed) {}
    ~Scheduler() { clear(); }

    Time now() const { return now_; }
    /// Moves the timer if it is pending. `never` cancels it.
    void set(Timer& timer, Time due);
    void after(Duration delay, std::function<void()> action);
    /// Runs the next event. Returns false if there is none.
    bool step();
    /// Lets time pass inside the current event, unless another is due meanwhile.
    bool skip(Duration duration);
    void clear();

    /// Adds a fact to the history.
    void note(std::uint64_t fact) { digest_ = scramble(digest_ + fact); }
    std::uint64_t digest() const { return digest_; }
    std::uint64_t events() const { return events_; }

    Random random;
    /// Null outside any fibre.
    Fibre* running = nullptr;

private:
    void advance(Time to);

    boost::intrusive::multiset<Timer, boost::intrusive::constant_time_size<false>> timers_;
    /// A real monotonic clock is far from zero too.
    Time now_{1h};
    std::uint64_t digest_ = 0, events_ = 0;
};

}  // namespace shunt::sim
