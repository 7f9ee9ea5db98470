#pragma once

#include <string>
#include <utility>
#include <vector>

#include "shunt/basics.hpp"

namespace shunt::cli {

inline constexpr int max_ranks = 1024;

/// What `shunt run` was asked to start.
struct Job {
    int ranks = 0;
    bool keep_going = false;
    bool bind = true;
    /// How long a rank that was told to end may take before it is killed.
    Duration grace = std::chrono::seconds(3);
    /// The file to execute, and its arguments from the program's name on.
    std::string path{};
    std::vector<std::string> words{};
    /// The name in the abstract Unix namespace where rank 0 listens while the job assembles.
    std::string root{};
    /// What every rank gets on top of the launcher's environment.
    std::vector<std::pair<std::string, std::string>> variables{};
};

/// Runs the job to its end, and returns the exit status.
///
/// Two processes share the work, so that either can clean up when the other is killed. The
/// launcher, which is the caller, forwards output and signals. Its child, the warden, is the
/// parent of the ranks and never waits for a reader of the output.
int launch(const Job& job);

}  // namespace shunt::cli
