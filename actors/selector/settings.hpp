#pragma once

#include "actors/selector/choices.hpp"
#include "actors/selector/policy.hpp"
#include "runtime/platform/platform.hpp"
#include "shunt/options.hpp"

namespace shunt::actors {

/// An endpoint's options, checked and with every default filled in.
struct Settings {
    Policy policy{};
    /// The listener's range. 0 to 0 lets the kernel choose.
    std::uint16_t first_tcp_port = 0, last_tcp_port = 0;
    Duration peer_timeout = std::chrono::seconds(30);
    Duration join_timeout = std::chrono::seconds(60);
    runtime::LogLevel log_level = runtime::LogLevel::warning;
    /// What rank 0 tells the user, once.
    std::vector<std::string> notices{};
    /// The options that are in force, each with where it came from.
    std::vector<Choice> choices{};
};

/// Throws `Error` with `Errc::invalid_option`.
Settings resolve_settings(const Options& options, const Variables& variables);

/// The same, with a cluster file's options, which beat the variables and yield to `options`.
Settings resolve_settings(const Options& options, const Options& file, const Variables& variables);

/// The variables that put `options` in force in a process that inherits `variables`. Throws as
/// `resolve_settings` does, but lets a variable name a transport that only that process has.
std::vector<std::pair<std::string, std::string>> child_variables(const Options& options,
                                                                 const Options& file,
                                                                 const Variables& variables);

}  // namespace shunt::actors
