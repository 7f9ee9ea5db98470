#pragma once

#include <stdexcept>
#include <string>
#include <system_error>

namespace shunt {

enum class Errc {
    cancelled = 1,   ///< Ended before the match. Nothing was delivered.
    timed_out,       ///< Ended before the match. Nothing was delivered.
    interrupted,     ///< Ended after the match, or unasked. Delivery is unknown.
    truncated,       ///< The message is longer than the buffer. `Status::size` is its real size.
    too_short,       ///< The message is shorter than the buffer of an `.exact` receive.
    invalid_peer,    ///< No peer has that number.
    peer_left,       ///< The peer closed its endpoint or was disconnected.
    peer_lost,       ///< The peer died, or was unreachable for the peer timeout.
    no_route,        ///< No transport satisfies both ends.
    refused,         ///< The peer turned the connection down.
    closed,          ///< This endpoint is closed.
    limit_reached,   ///< A stated limit, or one of the operating system's, is in the way.
    invalid_option,  ///< An option, variable, address or file is wrong.
    invalid_argument,
    join_failed,  ///< The job did not assemble.
    system,       ///< A system call failed.
};

const std::error_category& error_category() noexcept;

inline std::error_code make_error_code(Errc code) noexcept {
    return {static_cast<int>(code), error_category()};
}

/// Thrown by set-up and by `Status::check()`. `what()` names the cause and the remedy.
class Error : public std::runtime_error {
public:
    Error(std::error_code code, const std::string& what) : std::runtime_error(what), code_(code) {}
    Error(Errc code, const std::string& what) : Error(make_error_code(code), what) {}

    const std::error_code& code() const noexcept { return code_; }

private:
    std::error_code code_;
};

}  // namespace shunt

template <>
struct std::is_error_code_enum<shunt::Errc> : std::true_type {};
