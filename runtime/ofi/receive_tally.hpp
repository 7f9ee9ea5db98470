#pragma once

#include <algorithm>
#include <cstdint>

namespace shunt::runtime {

/// Counts the posted receives that are likely to be unmatched. One that a stalled or dead peer's
/// message has matched may never end, and libfabric does not tell which those are.
class ReceiveTally {
public:
    /// Also the next receive's place in the order of posting.
    std::uint64_t posted() const { return posted_; }
    std::uint64_t unmatched() const { return posted_ - std::max(matched_, written_off_); }

    void on_posted() { ++posted_; }
    /// Receives match in order, so all before this one have matched too.
    void on_ended(std::uint64_t place) { matched_ = std::max(matched_, place + 1); }
    /// `count` more may have been left half done. Most often they were not, and stay posted beside
    /// their replacements, so only `most` are ever in doubt at once.
    void write_off(std::uint64_t count, std::uint64_t most) {
        written_off_ = std::min({posted_, posted_ - unmatched() + count, matched_ + most});
    }

private:
    std::uint64_t posted_ = 0, matched_ = 0, written_off_ = 0;
};

}  // namespace shunt::runtime
