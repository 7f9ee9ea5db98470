#pragma once

#include <algorithm>
#include <cstddef>
#include <map>

namespace shunt::runtime {

/// The parts of a transfer that have landed. They may come in any order, twice, or overlapping.
class RangeSet {
public:
    void add(std::size_t begin, std::size_t end) {
        if (begin > prefix_) {
            std::size_t& known = islands_[begin];
            known = std::max(known, end);
            return;
        }
        prefix_ = std::max(prefix_, end);
        while (!islands_.empty() && islands_.begin()->first <= prefix_) {
            prefix_ = std::max(prefix_, islands_.begin()->second);
            islands_.erase(islands_.begin());
        }
    }

    /// Every byte before this has landed.
    std::size_t prefix() const { return prefix_; }

private:
    std::size_t prefix_ = 0;
    std::map<std::size_t, std::size_t> islands_;
};

}  // namespace shunt::runtime
