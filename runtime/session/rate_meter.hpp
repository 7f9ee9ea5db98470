#pragma once

#include "runtime/platform/platform.hpp"

namespace shunt::runtime {

/// The rate that a rail achieves, from the receipts for what it carried while it was loaded.
/// Without recent evidence it is the rate that the ports claim.
class RateMeter {
public:
    /// With this much still on its way after a receipt, the rail is loaded and timing goes on.
    static constexpr std::size_t backlog_bytes = 128 << 10;
    /// A shorter write says nothing about the rate.
    static constexpr std::size_t sample_bytes = 1 << 10;

    explicit RateMeter(double claimed_bytes_per_second) : claimed_(claimed_bytes_per_second) {}

    bool timing() const { return since_ != never; }
    bool wants_sample(Time now) const {
        return now - sampled_ >= (measured(now) ? 4 : 1) * sample_interval;
    }

    /// The rail has work from this position on, and a receipt will come for it.
    void start(Time now, std::uint64_t position) {
        since_ = now;
        from_ = position;
    }

    void on_receipt(Time now, std::uint64_t position, bool still_loaded) {
        if (!timing() || position <= from_) return;
        if (now - sampled_ > lifetime) bytes_ = seconds_ = 0;
        const double seconds = std::chrono::duration<double>(now - since_).count();
        const double fade = 1 / (1 + seconds / memory_seconds);
        bytes_ = bytes_ * fade + static_cast<double>(position - from_);
        seconds_ = seconds_ * fade + seconds;
        sampled_ = now;
        start(still_loaded ? now : never, position);
    }

    bool measured(Time now) const {
        return seconds_ >= enough_seconds && now - sampled_ <= lifetime;
    }
    double bytes_per_second(Time now) const { return measured(now) ? bytes_ / seconds_ : claimed_; }

private:
    static constexpr double memory_seconds = 0.05, enough_seconds = 0.002;
    static constexpr Duration lifetime = std::chrono::seconds(5),
                              sample_interval = std::chrono::milliseconds(1);

    double claimed_;
    double bytes_ = 0, seconds_ = 0;
    Time since_ = never, sampled_{};
    std::uint64_t from_ = 0;
};

}  // namespace shunt::runtime
