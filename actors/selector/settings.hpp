#pragma once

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
};

using Variables = std::function<std::optional<std::string>(const std::string& name)>;

/// Throws `Error` with `Errc::invalid_option`.
Settings resolve_settings(const Options& options, const Variables& variables);

}  // namespace shunt::actors
