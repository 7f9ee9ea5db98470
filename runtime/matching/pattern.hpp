#pragma once

#include "runtime/matching/keyed_queues.hpp"

namespace shunt::runtime {

/// A user's `Channel`, or `collective_channel`.
using Context = std::uint32_t;
inline constexpr Context collective_channel = 1U << 16;

/// What matching looks at.
struct Label {
    Tag tag = 0;
    Peer peer = -1;
    Context context = 0;
};

/// The parts of a label that a receive does not care about. Receives of one pattern can be found
/// by hashing, and programs use few patterns.
struct Pattern {
    Tag ignore = 0;
    bool any_peer = false;

    bool operator==(const Pattern&) const = default;
    bool exact() const { return ignore == 0 && !any_peer; }

    MatchKey key(const Label& label) const {
        const auto peer = static_cast<std::uint64_t>(any_peer ? 0 : label.peer);
        return {label.tag & ~ignore, peer << 17 | label.context};
    }
};

}  // namespace shunt::runtime
