#include "runtime/threads/gate.hpp"

namespace shunt::runtime {

bool Gate::take_back() {
    std::atomic_thread_fence(std::memory_order_seq_cst);
    for (std::uint32_t state = keeper_.load(); state != watching; state = keeper_.load()) {
        if (state == borrowing) {
            platform_.wait_while(keeper_, borrowing, never);
        } else if (keeper_.compare_exchange_strong(state, watching)) {
            if (state == parked) platform_.signal(keeper_signal_.get());
            return state == asking;
        }
    }
    return false;
}

bool Gate::borrow() {
    if (wanted()) return false;
    keeper_.store(borrowing);
    platform_.fence_threads();
    if (!wanted()) return true;
    give_back();
    return false;
}

void Gate::let_go(std::uint32_t state) {
    keeper_.store(state);
    if (wanted()) platform_.wake_all(keeper_);
}

bool Gate::unpark() {
    std::uint32_t expected = parked;
    return keeper_.compare_exchange_strong(expected, borrowing);
}

}  // namespace shunt::runtime
