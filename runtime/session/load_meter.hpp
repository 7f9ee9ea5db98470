#pragma once

#include <utility>

#include "runtime/engine/messages.hpp"

namespace shunt::runtime {

/// Tells when a rail starts to bring in bulk, how much it brings, and when it stops. `position` is
/// the bytes that it has brought so far. Each call returns the rate to report, if any.
class LoadMeter {
public:
    bool busy() const { return since_ != never; }

    std::optional<std::uint64_t> on_read(Platform& platform, std::uint64_t position) {
        if (busy() || position - from_ < bulk_bytes) return std::nullopt;
        since_ = platform.now();
        from_ = position;
        return RailLoad::unknown;
    }

    std::optional<std::uint64_t> on_tick(Time now, std::uint64_t position) {
        if (busy() && now - since_ < shortest_sample) return std::nullopt;
        const std::uint64_t bytes = position - std::exchange(from_, position);
        if (!busy()) return std::nullopt;
        const std::chrono::duration<double> time = now - since_;
        since_ = bytes < bulk_bytes ? never : now;
        return busy() ? static_cast<std::uint64_t>(8 * static_cast<double>(bytes) / time.count())
                      : 0;
    }

private:
    /// Less than this between two ticks is no load on any port.
    static constexpr std::uint64_t bulk_bytes = 64 << 10;
    static constexpr Duration shortest_sample = std::chrono::milliseconds(5);

    Time since_ = never;
    std::uint64_t from_ = 0;
};

}  // namespace shunt::runtime
