#pragma once

#include <algorithm>

#include "runtime/platform/platform.hpp"

namespace shunt::runtime {

/// Holds traffic to a rate: what is sent now delays what comes next. No clock of its own.
class Pacer {
public:
    explicit Pacer(std::uint64_t bits_per_second = 0) { set_rate(bits_per_second); }

    /// 0 lifts the limit.
    void set_rate(std::uint64_t bits_per_second) {
        nanoseconds_per_byte_ =
            bits_per_second == 0 ? 0 : 8e9 / static_cast<double>(bits_per_second);
        if (bits_per_second == 0) ready_at_ = {};
    }

    bool limits() const { return nanoseconds_per_byte_ != 0; }
    Time ready_at() const { return ready_at_; }

    void charge(Time now, std::size_t bytes) {
        if (!limits()) return;
        const Duration slack = std::max(late_wake, time_for(4 * smallest_burst));
        ready_at_ = std::max(ready_at_, now - slack) + time_for(bytes);
    }

    /// As much of `bytes` as should leave in one burst.
    std::size_t burst(std::size_t bytes) const {
        if (time_for(bytes) <= burst_time) return bytes;
        const auto fitting = static_cast<std::size_t>(burst_time.count() / nanoseconds_per_byte_);
        return std::min(bytes, std::max(fitting, smallest_burst));
    }

private:
    static constexpr std::size_t smallest_burst = 16 << 10;
    static constexpr Duration burst_time = std::chrono::microseconds(100);
    /// A sender that wakes this much too late can still make up for it.
    static constexpr Duration late_wake = std::chrono::microseconds(150);

    Duration time_for(std::size_t bytes) const {
        return Duration(
            static_cast<Duration::rep>(static_cast<double>(bytes) * nanoseconds_per_byte_));
    }

    double nanoseconds_per_byte_ = 0;
    Time ready_at_{};
};

}  // namespace shunt::runtime
