#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

/// Another process, as /proc shows it. Each function throws `Error` if it may not look.
namespace shunt::cli {

struct ProcessFacts {
    std::string name{};
    /// As `ps` shows it.
    char state = '?';
    pid_t parent = 0;
    uid_t owner = 0;

    bool stopped() const { return state == 'T' || state == 't'; }
};

ProcessFacts facts_of(pid_t pid);

/// The abstract names of the status sockets that it holds, the oldest first.
std::vector<std::string> status_sockets_of(pid_t pid);

/// Those of its descendants that hold a status socket.
std::vector<pid_t> descendants_with_endpoints(pid_t pid);

/// An abstract name means something in one network namespace only. This moves the caller, which
/// must have one thread, into that of the process.
void enter_network_of(pid_t pid);

}  // namespace shunt::cli
