#pragma once

#include "runtime/platform/descriptor.hpp"

namespace shunt::runtime {

/// Decides whether the program or the keeper has the engine.
///
/// Each side announces itself and then looks for the other. That needs a fence between the two
/// steps on both sides, and the keeper pays for both with `fence_threads`. The program's way in
/// and out is two plain stores and a load.
class Gate {
public:
    explicit Gate(Platform& platform)
        : platform_(platform), keeper_signal_(make_signal(platform)) {}

    // The program's side. One thread at a time.

    /// Returns true if the keeper has asked the program to poll for it.
    bool enter() {
        passages_.store(passages_.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
        std::atomic_signal_fence(std::memory_order_seq_cst);
        return keeper_.load(std::memory_order_acquire) != watching && take_back();
    }

    void leave() {
        passages_.store(passages_.load(std::memory_order_relaxed) + 1, std::memory_order_release);
    }

    // The keeper's side. `mark` is a value of `passages()`.

    /// Odd while the program is inside.
    std::uint32_t passages() const { return passages_.load(std::memory_order_acquire); }
    /// Takes the engine, unless the program has come by since the mark.
    bool borrow(std::uint32_t mark);
    void give_back(std::uint32_t mark) { let_go(watching, mark); }
    /// Gives the engine back, and asks to be signalled when the program next enters.
    void park(std::uint32_t mark) { let_go(parked, mark); }
    /// Takes the engine again, unless the program has entered meanwhile.
    bool unpark();
    void ask_for_poll() { keeper_.store(asking); }
    int keeper_signal() const { return keeper_signal_.get(); }

private:
    enum : std::uint32_t { watching, asking, borrowing, parked };

    bool take_back();
    void let_go(std::uint32_t state, std::uint32_t mark);

    std::atomic<std::uint32_t> passages_{0};
    std::atomic<std::uint32_t> keeper_{watching};
    Platform& platform_;
    Descriptor keeper_signal_;
};

}  // namespace shunt::runtime
