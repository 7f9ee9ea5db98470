#pragma once

#include "cli/explain/report.hpp"
#include "sim/cluster/cards.hpp"

namespace shunt::cli {

/// Every pair of the cluster's ranks, grouped. Throws `Error` if its hosts are too unlike.
std::vector<Group> plan_groups(const sim::Cluster& cluster, const actors::Policy& policy);

/// The routes that a cluster file's ranks would take. Throws `Error`.
Report explain_file(const std::string& path, const Options& options,
                    const std::optional<RankPair>& pair);

}  // namespace shunt::cli
