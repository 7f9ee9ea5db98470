#pragma once

#include "actors/status/greeting.hpp"
#include "cli/status/process.hpp"
#include "runtime/engine/snapshot.hpp"

namespace shunt::cli {

/// As much as one endpoint said in time.
struct EndpointStatus {
    std::optional<actors::Greeting> greeting{};
    std::optional<runtime::Snapshot> snapshot{};

    /// What the program is doing with it: `joining`, `closing`, `waiting`, `away`, `stuck` or
    /// `silent`.
    std::string_view activity() const;
};

struct ProcessStatus {
    pid_t pid = 0;
    ProcessFacts facts{};
    /// None if it is stopped.
    std::vector<EndpointStatus> endpoints{};
};

/// Asks each endpoint of the process, for no longer than `patience` in all. Throws `Error`.
ProcessStatus ask_process(pid_t pid, Duration patience);

std::string as_text(const ProcessStatus& status);
std::string as_json(const ProcessStatus& status);

}  // namespace shunt::cli
