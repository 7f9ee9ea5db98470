#pragma once

#include <string_view>
#include <tuple>

#include "shunt/basics.hpp"

/// What a status socket says, in the encoding of `runtime/support/codec.hpp`. It reads nothing. It
/// sends `status_version` and a `Greeting` at once, the engine's `Snapshot` when there is one, and
/// hangs up.
namespace shunt::actors {

/// The start of the socket's abstract name. The rest is random.
inline constexpr std::string_view status_socket_prefix = "shunt-status-";
inline constexpr std::uint32_t status_version = 1;

struct Greeting {
    /// False for any user but the process's own, who is told nothing more.
    bool admitted = false;
    bool in_job = false, joining = false;
    Peer rank = 0;
    int job_size = 0;

    static auto fields(auto& self) {
        return std::tie(self.admitted, self.in_job, self.joining, self.rank, self.job_size);
    }
};

}  // namespace shunt::actors
