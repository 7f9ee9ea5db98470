#pragma once

#include <cstdint>
#include <map>

namespace shunt::cli {

/// Follows the sequence numbers of one flow, which should arrive as 0, 1, 2 and so on.
class Arrivals {
public:
    enum class Kind { in_order, reordered, duplicated };

    /// A number is `reordered` when it comes for the first time, after a higher one.
    Kind record(std::uint64_t sequence) {
        if (sequence >= next_) {
            if (sequence > next_) gaps_[sequence] = next_;
            next_ = sequence + 1;
            return Kind::in_order;
        }
        const auto gap = gaps_.upper_bound(sequence);
        if (gap == gaps_.end() || sequence < gap->second) return Kind::duplicated;
        if (gap->second < sequence) gaps_[sequence] = gap->second;
        gap->second = sequence + 1;
        if (gap->second == gap->first) gaps_.erase(gap);
        return Kind::reordered;
    }

private:
    std::uint64_t next_ = 0;
    /// The numbers below `next_` that have not come, as ranges: one past the last, to the first.
    std::map<std::uint64_t, std::uint64_t> gaps_;
};

}  // namespace shunt::cli
