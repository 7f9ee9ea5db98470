#pragma once

#include "runtime/session/lane.hpp"

namespace shunt::runtime {

/// How many of the `queued` bytes the lane should take now, so that all the active lanes finish
/// together. A lane that would only delay the end gets none.
std::size_t stripe_bytes(const Lane& lane, std::span<const std::unique_ptr<Lane>> lanes,
                         std::size_t queued, Time now);

/// The active lane that is quicker than `current` by the evidence, or else `current`.
Lane& quicker_lane(Lane& current, std::span<const std::unique_ptr<Lane>> lanes, Time now);

/// The lane whose turn it is among those that might carry more than `achieved` bytes a second.
Lane* worth_a_trial(const Lane& current, std::span<const std::unique_ptr<Lane>> lanes,
                    double achieved, Time now);

}  // namespace shunt::runtime
