#pragma once

#include <sys/resource.h>

#include "cli/run/cores.hpp"
#include "cli/run/descriptor.hpp"
#include "cli/run/job.hpp"

namespace shunt::cli {

/// What one rank starts with, beyond what the job gives to all.
struct RankSetup {
    int rank = 0;
    Descriptor output{}, errors{};
    /// Empty for a rank that is not bound.
    Core core{};
    /// The limit on open files as the user set it, before the launcher raised its own.
    rlimit open_files{};
};

/// Starts the rank in a process group of its own, and returns its process. It dies with the caller,
/// which must have only one thread.
pid_t start_rank(const Job& job, const RankSetup& setup);

}  // namespace shunt::cli
