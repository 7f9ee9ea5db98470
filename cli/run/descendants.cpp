#include "cli/run/descendants.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <vector>

#include "cli/run/descriptor.hpp"

namespace shunt::cli {
namespace {

bool has_child(idtype_t kind, pid_t pid) {
    siginfo_t ignored{};
    return ::waitid(kind, pid, &ignored, WEXITED | WNOHANG | WNOWAIT) == 0;
}

/// A child keeps its number until it is reaped, so none of these can turn into a stranger.
std::vector<pid_t> children() {
    std::vector<pid_t> found;
    if (!has_child(P_ALL, 0)) return found;
    std::error_code unreadable;
    for (const auto& entry : std::filesystem::directory_iterator("/proc", unreadable)) {
        const pid_t pid = std::atoi(entry.path().filename().c_str());
        if (pid > 0 && has_child(P_PID, pid)) found.push_back(pid);
    }
    return found;
}

}  // namespace

void adopt_orphans() {
    if (::prctl(PR_SET_CHILD_SUBREAPER, 1) != 0) throw_errno("cannot become a subreaper");
}

void end_descendants(pid_t spared_session) {
    std::vector<pid_t> killed;
    do {
        killed.clear();
        for (const pid_t child : children())
            if (::getsid(child) != spared_session && ::kill(child, SIGKILL) == 0)
                killed.push_back(child);
        for (const pid_t child : killed) ::waitpid(child, nullptr, 0);
    } while (!killed.empty());
}

}  // namespace shunt::cli
