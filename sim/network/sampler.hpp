#pragma once

#include <vector>

#include "shunt/basics.hpp"

namespace shunt::sim {

/// Bytes over time, in a bounded number of bins that widen as time goes on.
class Sampler {
public:
    static constexpr std::size_t most_bins = 512;

    void add(Duration at, std::uint64_t bytes) {
        cover(at);
        bins_[at / interval_] += bytes;
    }

    /// Samplers that cover the same time have the same bins.
    void cover(Duration end) {
        while (std::size_t(end / interval_) >= most_bins) {
            std::vector<std::uint64_t> wider((bins_.size() + 1) / 2);
            for (std::size_t bin = 0; bin < bins_.size(); ++bin) wider[bin / 2] += bins_[bin];
            bins_.swap(wider);
            interval_ *= 2;
        }
        bins_.resize(std::max(bins_.size(), std::size_t(end / interval_) + 1));
    }

    Duration interval() const { return interval_; }
    const std::vector<std::uint64_t>& bins() const { return bins_; }

private:
    Duration interval_ = std::chrono::microseconds(10);
    std::vector<std::uint64_t> bins_;
};

inline double gbps(std::uint64_t bytes, Duration time) {
    return time.count() > 0 ? 8.0 * double(bytes) / double(time.count()) : 0;
}

}  // namespace shunt::sim
