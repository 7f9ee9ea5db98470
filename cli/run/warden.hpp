#pragma once

#include <csignal>

#include "cli/run/rank.hpp"

namespace shunt::cli {

/// Starts the ranks, passes `signals` on to them, and says on standard error which one failed.
/// Returns the job's exit status when the ranks have ended, or at once when the launcher dies.
int watch_ranks(const Job& job, std::vector<RankSetup> setups, const sigset_t& signals);

}  // namespace shunt::cli
