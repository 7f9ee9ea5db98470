#pragma once

#include <csignal>
#include <string>

#include "shunt/basics.hpp"

namespace shunt::cli {

/// What the kernel sends the warden when the launcher dies.
inline constexpr int launcher_died = SIGPWR;

/// Blocks the signals that are forwarded to ranks, with `SIGCHLD`, `SIGPIPE` and `launcher_died`,
/// and returns them. `SIGHUP` stays out if it is ignored, as under `nohup`.
sigset_t block_signals();

/// Takes one of the blocked signals. Returns 0 if none came in time, and may do so early.
int next_signal(const sigset_t& signals, Duration timeout);

bool is_forwarded(int signal);
/// Whether the signal asks the job to end.
bool is_ending(int signal);

/// Such as `signal 9 (SIGKILL)`.
std::string describe_signal(int signal);

}  // namespace shunt::cli
