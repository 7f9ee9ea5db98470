#pragma once

#include "shunt/endpoint.hpp"

namespace shunt::cli {

struct SoakPlan {
    Duration length{};
    /// How long after its end the traffic may take to drain.
    Duration patience{};
    bool json = false;
};

/// Runs the soak on this rank. Rank 0 prints the report, and every rank learns whether it passed.
bool soak(Endpoint& self, const SoakPlan& plan);

}  // namespace shunt::cli
