#pragma once

#include "runtime/platform/lock.hpp"
#include "runtime/threads/gate.hpp"

namespace shunt::runtime {

class Engine;

/// How the program is waiting for the engine. Read and written only inside the gate.
struct Sleepers {
    /// A thread sleeps on the engine's descriptor, and will do the work itself.
    bool in_wait = false;
    /// The program's event loop sleeps on `fd()`. This signal wakes it; -1 when it is awake.
    int event_loop_signal = -1;
};

/// The thread that drives the engine while the program does not: it flushes, acknowledges, replays
/// and takes commands. It runs no callbacks, and sleeps when there is nothing to do.
class Keeper {
public:
    Keeper(Platform& platform, Gate& gate, Engine& engine, Sleepers& sleepers);
    ~Keeper();

    /// For a process that is exiting: blocks until the peers have everything, or the deadline.
    /// Returns whether they have.
    bool drain(Time deadline);

private:
    void run();
    void serve(Time program_left);
    /// Works until the engine is armed. Returns false if the program wants it back first.
    bool work(Time program_left);
    void nap(std::span<const int> fds, Time deadline);

    Platform& platform_;
    Gate& gate_;
    Engine& engine_;
    Sleepers& sleepers_;
    std::atomic<bool> stopping_{false}, draining_{false};
    bool asked_for_acknowledgements_ = false;
    Latch drained_;
    std::unique_ptr<Handle> thread_;
};

}  // namespace shunt::runtime
