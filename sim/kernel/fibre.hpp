#pragma once

#include "sim/kernel/pages.hpp"
#include "sim/kernel/scheduler.hpp"

namespace shunt::sim {

/// A simulated thread. Destroying one that has not ended abandons whatever its stack owns.
class Fibre {
public:
    static constexpr std::size_t stack_bytes = 1 << 20;

    /// `body` must not throw. It starts at the first `wake`.
    Fibre(Scheduler& scheduler, std::function<void()> body);

    // For the fibre itself

    /// Accounts for work. Small costs add up, and other fibres may run when they are paid.
    void spend(Duration cost);
    /// Until `wake` or the deadline.
    void block(Time deadline);
    /// Blocks until `other` has ended.
    void join(Fibre& other);

    // For anyone

    void wake();
    /// A paused fibre does not run. Pauses nest.
    void pause() { ++pauses_; }
    void unpause();
    bool ended() const { return ended_; }
    bool blocked() const { return blocked_; }

    /// How often it has read the clock since it last blocked or moved data.
    std::uint64_t idle_turns = 0;

private:
    /// The C++ runtime's exception state, which it keeps per OS thread: `__cxa_eh_globals` of the
    /// Itanium ABI. A fibre may switch inside a handler or during unwinding.
    struct Exceptions {
        void* caught = nullptr;
        unsigned int uncaught = 0;
    };

    void resume();
    void suspend();
    void swap_exceptions();
    void arrive(void* caller, void* fake_stack);

    Scheduler& scheduler_;
    std::function<void()> body_;
    Pages stack_{stack_bytes, true};
    Timer turn_{[this] { resume(); }};
    void* context_ = nullptr;
    void* caller_ = nullptr;
    ConstBytes caller_stack_;
    Exceptions exceptions_;
    Fibre* joiner_ = nullptr;
    Duration debt_{}, credit_{};
    int pauses_ = 0;
    bool blocked_ = true, missed_turn_ = false, ended_ = false;
};

}  // namespace shunt::sim
