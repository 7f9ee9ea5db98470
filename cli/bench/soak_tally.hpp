#pragma once

#include <string>
#include <vector>

#include "shunt/event.hpp"

namespace shunt::cli {

/// What one rank counted in a soak.
struct SoakTally {
    std::uint64_t sent = 0, failed = 0, duplicated = 0, reordered = 0, corrupted = 0;
    /// By peer: sends that were reported done, and distinct messages that came.
    std::vector<std::uint64_t> done_to{}, delivered_from{};
    double longest_stall_seconds = 0;
    Stats stats{};
    /// The first few requests that failed, in words.
    std::vector<std::string> errors{};
};

}  // namespace shunt::cli
