#pragma once

#include <vector>

#include "cli/run/descriptor.hpp"

namespace shunt::cli {

/// A longer line is forwarded in pieces.
inline constexpr std::size_t max_line_bytes = 1 << 20;

/// The reading end of a pipe, and where its bytes go: descriptor 1 or 2.
struct OutputSource {
    Descriptor pipe{};
    int target = STDOUT_FILENO;
    /// Whether a line is held back until it is whole.
    bool by_line = true;
};

/// Forwards until every pipe has ended. Text from two sources never shares a line. When a target
/// fails, its pipes are closed, as in a shell's pipeline. Returns the first such failure, other
/// than a reader that has left.
std::error_code forward_output(std::vector<OutputSource> sources);

}  // namespace shunt::cli
