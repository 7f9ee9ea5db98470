#pragma once

#include "actors/selector/settings.hpp"
#include "sim/run/faults.hpp"
#include "sim/run/traffic.hpp"

namespace shunt::sim {

/// What a rank's memory budgets follow from.
struct Usage {
    /// The peers that it has exchanged messages with, and the credit that it grants them in all.
    std::size_t peers = 0, credit_bytes = 0;
    /// The most offers that can have waited for it at once.
    std::size_t offers = 0;
};

/// Counts the messages, and fails the run for each that went wrong without a fault to excuse it:
/// a kill, or an outage of the peer timeout on every rail.
void judge_traffic(const Cluster& cluster, const actors::Settings& settings,
                   const TrafficProgram& traffic, const Faults& faults, Recorder& recorder);

/// Checks a closed endpoint's counters against the stated budgets.
void judge_endpoint(Peer rank, const Usage& usage, const Stats& stats, Recorder& recorder);

}  // namespace shunt::sim
