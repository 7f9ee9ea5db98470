// A socket for the user who owns this process.
#include <sys/socket.h>
#include <unistd.h>

#include <fstream>

#include "runtime/linux/linux_platform.hpp"

namespace shunt::runtime {

namespace {

/// The kernel gives one user id to all whom this process's user namespace does not map.
bool may_stand_for_others(uid_t user) {
    uid_t overflow = 65534;
    if (uid_t set = 0; std::ifstream("/proc/sys/kernel/overflowuid") >> set) overflow = set;
    if (user != overflow) return false;
    std::uint64_t inside = 0, outside = 0, count = 0;
    std::ifstream("/proc/self/uid_map") >> inside >> outside >> count;
    return count != UINT32_MAX;
}

}  // namespace

Opened LinuxPlatform::listen_for_owner(std::string_view prefix) {
    // Nobody can take a name first that nobody can guess.
    std::uint64_t chance = 0;
    random(std::as_writable_bytes(std::span(&chance, 1)));
    return listen({std::string(prefix) + std::to_string(chance)});
}

bool LinuxPlatform::is_owner(int socket) {
    ucred caller{};
    socklen_t size = sizeof caller;
    return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &caller, &size) == 0 &&
           caller.uid == geteuid() && !may_stand_for_others(caller.uid);
}

}  // namespace shunt::runtime
