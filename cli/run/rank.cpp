#include "cli/run/rank.hpp"

#include <sys/prctl.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace shunt::cli {
namespace {

/// What a shell returns for a command that it cannot run.
constexpr int cannot_run = 127;

[[noreturn]] void become_rank(const Job& job, const RankSetup& setup, pid_t parent) {
    ::setpgid(0, 0);
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (::getppid() != parent) ::_exit(cannot_run);

    ::dup2(setup.output.get(), STDOUT_FILENO);
    ::dup2(setup.errors.get(), STDERR_FILENO);
    if (setup.rank != 0) ::dup2(::open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    ::setrlimit(RLIMIT_NOFILE, &setup.open_files);
    if (!setup.core.empty() && !bind_to(setup.core))
        std::fprintf(stderr, "shunt: rank %d runs unbound: %s; `--bind none` skips binding\n",
                     setup.rank, std::strerror(errno));

    for (const auto& [name, value] : job.variables) ::setenv(name.c_str(), value.c_str(), 1);
    ::setenv("SHUNT_RANK", std::to_string(setup.rank).c_str(), 1);
    std::vector<char*> words(job.words.size() + 1);
    for (std::size_t at = 0; at < job.words.size(); ++at)
        words[at] = const_cast<char*>(job.words[at].c_str());

    sigset_t none;
    sigemptyset(&none);
    ::sigprocmask(SIG_SETMASK, &none, nullptr);
    ::execvp(job.path.c_str(), words.data());
    // The file itself was there a moment ago.
    const char* cause =
        errno == ENOENT ? "its interpreter is missing; check its first line" : std::strerror(errno);
    std::fprintf(stderr, "shunt: cannot run '%s': %s\n", job.path.c_str(), cause);
    ::_exit(cannot_run);
}

}  // namespace

pid_t start_rank(const Job& job, const RankSetup& setup) {
    const pid_t parent = ::getpid();
    const pid_t child = ::fork();
    if (child < 0) throw_errno("cannot start rank " + std::to_string(setup.rank));
    if (child == 0) become_rank(job, setup, parent);
    // Both sides do this, so that the group exists whichever runs first.
    ::setpgid(child, child);
    return child;
}

}  // namespace shunt::cli
