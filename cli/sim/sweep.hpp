#pragma once

#include "shunt/sim.hpp"

namespace shunt::cli {

/// What many seeds did.
struct Sweep {
    std::uint64_t seeds = 0, replaying_seeds = 0;
    /// The sums of the counts, the longest stall, and a digest of the digests.
    sim::Result total{};
    /// The first failure of each seed that has one.
    std::map<std::uint64_t, std::string> failures{};
};

/// Runs `count` seeds from `options.seed` on, on every core, with progress on standard error.
/// A seed that crashes its process is a failure like any other.
Sweep run_seeds(sim::Simulation& simulation, const sim::RunOptions& options, int count);

}  // namespace shunt::cli
