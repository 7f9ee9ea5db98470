#pragma once

#include <algorithm>

#include "shunt/sim/result.hpp"

namespace shunt::sim {

/// Whether the moment is the log line of an event that the timeline has too.
inline bool repeats_an_event(const Result& result, const Result::Moment& moment) {
    return moment.kind == "log" &&
           std::ranges::any_of(result.timeline, [&](const Result::Moment& other) {
               return other.kind != "log" && other.rank == moment.rank && !other.text.empty() &&
                      moment.text.ends_with(other.text);
           });
}

}  // namespace shunt::sim
