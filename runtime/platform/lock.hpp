#pragma once

#include "runtime/platform/platform.hpp"

namespace shunt::runtime {

/// A mutex that blocks through the platform, so that it also works between simulated threads.
class Lock {
public:
    explicit Lock(Platform& platform) : platform_(platform) {}

    void lock() {
        std::uint32_t expected = open;
        if (state_.compare_exchange_strong(expected, held, std::memory_order_acquire)) return;
        while (state_.exchange(contended, std::memory_order_acquire) != open) {
            platform_.wait_while(state_, contended, never);
        }
    }

    void unlock() {
        if (state_.exchange(open, std::memory_order_release) == contended) {
            platform_.wake_all(state_);
        }
    }

private:
    enum : std::uint32_t { open, held, contended };

    Platform& platform_;
    std::atomic<std::uint32_t> state_{open};
};

/// Lets threads wait until another has opened it.
class Latch {
public:
    explicit Latch(Platform& platform) : platform_(platform) {}

    void open() {
        state_.store(1);
        platform_.wake_all(state_);
    }

    /// Returns whether the latch opened before the deadline.
    bool wait(Time deadline = never) {
        while (state_.load() == 0 && platform_.now() < deadline) {
            platform_.wait_while(state_, 0, deadline);
        }
        return state_.load() != 0;
    }

private:
    Platform& platform_;
    std::atomic<std::uint32_t> state_{0};
};

}  // namespace shunt::runtime
