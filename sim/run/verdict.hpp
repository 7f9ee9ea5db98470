#pragma once

#include "actors/selector/settings.hpp"
#include "sim/run/faults.hpp"
#include "sim/run/traffic.hpp"

namespace shunt::sim {

/// Counts the messages, and fails the run for each that went wrong without a fault to excuse it:
/// a kill, or an outage of the peer timeout on every rail.
void judge_traffic(const Cluster& cluster, const actors::Settings& settings,
                   const TrafficProgram& traffic, const Faults& faults, Recorder& recorder);

/// Checks a closed endpoint's counters against the stated budgets.
void judge_endpoint(Peer rank, int ranks, const Stats& stats, Recorder& recorder);

}  // namespace shunt::sim
