#pragma once

#include <algorithm>
#include <bit>

#include "shunt/basics.hpp"

namespace shunt::sim {

/// SplitMix64's output function.
constexpr std::uint64_t scramble(std::uint64_t value) {
    value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9;
    value = (value ^ (value >> 27)) * 0x94d049bb133111eb;
    return value ^ (value >> 31);
}

/// The standard distributions differ between libraries, and a seed must mean one run everywhere.
class Random {
public:
    explicit Random(std::uint64_t seed) : state_(scramble(seed)) {}

    std::uint64_t next() { return scramble(state_ += 0x9e3779b97f4a7c15); }
    std::uint64_t below(std::uint64_t bound) { return next() % bound; }
    bool one_in(std::uint64_t count) { return below(count) == 0; }
    bool chance(double probability) { return double(next() >> 11) * 0x1p-53 < probability; }

    Duration between(Duration least, Duration most) {
        return least + Duration(below((most - least).count() + 1));
    }

    /// From `least`, which is above 0, to `most`, with each power of two about equally likely.
    std::uint64_t spread(std::uint64_t least, std::uint64_t most) {
        if (most <= least) return most;
        const std::uint64_t low = least << below(std::bit_width(most / least));
        return std::min(most, low + below(low));
    }

    Duration spread(Duration least, Duration most) {
        return Duration(spread(least.count(), most.count()));
    }

private:
    std::uint64_t state_;
};

}  // namespace shunt::sim
