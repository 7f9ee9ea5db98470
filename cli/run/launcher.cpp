#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <future>

#include "cli/command.hpp"
#include "cli/run/descendants.hpp"
#include "cli/run/job.hpp"
#include "cli/run/output.hpp"
#include "cli/run/signals.hpp"
#include "cli/run/warden.hpp"

namespace shunt::cli {
namespace {

using namespace std::chrono_literals;

/// Otherwise a pipe could take the number of a standard stream that the user closed.
void open_standard_streams() {
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; ++fd)
        if (::fcntl(fd, F_GETFD) < 0 && ::open("/dev/null", O_RDWR) < 0)
            throw_errno("cannot open /dev/null");
}

/// Makes room for two pipes a rank. Returns the limit as it was.
rlimit raise_open_files(int ranks) {
    rlimit before{};
    ::getrlimit(RLIMIT_NOFILE, &before);
    const rlim_t needed = 4 * rlim_t(ranks) + 16;
    if (before.rlim_max < needed)
        throw Error(Errc::limit_reached,
                    fmt::format("{} ranks need {} open files, and the limit is {}; raise "
                                "`ulimit -Hn`, or start fewer",
                                ranks, needed, before.rlim_max));
    const rlimit raised{before.rlim_max, before.rlim_max};
    ::setrlimit(RLIMIT_NOFILE, &raised);
    return before;
}

/// What the warden keeps and what the launcher keeps. The warden's own lines come last, so that
/// they follow a failed rank's last words.
struct Plumbing {
    explicit Plumbing(const Job& job) {
        const rlimit open_files = raise_open_files(job.ranks);
        const std::vector<Core> cores = job.bind ? choose_cores(job.ranks) : std::vector<Core>{};
        for (int rank = 0; rank < job.ranks; ++rank)
            ranks.push_back({.rank = rank,
                             .output = pipe_to(STDOUT_FILENO, job.ranks > 1),
                             .errors = pipe_to(STDERR_FILENO, job.ranks > 1),
                             .core = cores.empty() ? Core{} : cores[rank],
                             .open_files = open_files});
        warden_errors = pipe_to(STDERR_FILENO, true);
    }

    Descriptor pipe_to(int target, bool by_line) {
        Pipe pipe;
        sources.push_back({std::move(pipe.read), target, by_line});
        return std::move(pipe.write);
    }

    std::vector<OutputSource> sources;
    std::vector<RankSetup> ranks;
    Descriptor warden_errors;
};

[[noreturn]] void become_warden(const Job& job, Plumbing& plumbing, const sigset_t& signals,
                                pid_t launcher) noexcept {
    // With its own session and name it survives whatever kills the launcher by group or by name,
    // and rank 0 can read a terminal without being its foreground job.
    ::setsid();
    ::prctl(PR_SET_NAME, "rank-warden");
    ::prctl(PR_SET_PDEATHSIG, launcher_died);
    if (::getppid() != launcher) ::_exit(exit_failure);
    adopt_orphans();

    plumbing.sources.clear();
    ::fcntl(plumbing.warden_errors.get(), F_SETFL, O_NONBLOCK);
    ::dup2(plumbing.warden_errors.get(), STDERR_FILENO);
    const int status = watch_ranks(job, std::move(plumbing.ranks), signals);
    end_descendants();
    ::_exit(status);
}

struct Ending {
    int wait_status = 0;
    bool signalled = false;
};

Ending relay_signals(pid_t warden, const sigset_t& signals) {
    Ending ending;
    while (::waitpid(warden, &ending.wait_status, WNOHANG) == 0) {
        const int signal = next_signal(signals, forever);
        if (is_forwarded(signal)) ::kill(warden, signal);
        if (signal == SIGTSTP) ::raise(SIGSTOP);
        ending.signalled |= is_ending(signal);
    }
    return ending;
}

/// A slow reader may take as long as it likes, unless the launcher is told to end.
std::error_code await_output(std::future<std::error_code>& output, const sigset_t& signals,
                             bool signalled) {
    while (output.wait_for(signalled ? 1s : 100ms) != std::future_status::ready) {
        if (signalled) ::_exit(exit_failure);
        signalled = is_ending(next_signal(signals, 0s));
    }
    return output.get();
}

}  // namespace

int launch(const Job& job) {
    open_standard_streams();
    Plumbing plumbing(job);
    const sigset_t signals = block_signals();
    adopt_orphans();

    const pid_t launcher = ::getpid();
    const pid_t warden = ::fork();
    if (warden < 0) throw_errno("cannot start the job");
    if (warden == 0) become_warden(job, plumbing, signals, launcher);
    plumbing.ranks.clear();
    plumbing.warden_errors = {};

    auto output = std::async(std::launch::async, forward_output, std::move(plumbing.sources));
    const auto [status, signalled] = relay_signals(warden, signals);
    // Children in this session came from the shell, such as the `tee` of `> >(tee log)`.
    if (WIFSIGNALED(status)) end_descendants(::getsid(0));

    if (const std::error_code error = await_output(output, signals, signalled))
        throw Error(error, "cannot write the job's output: " + error.message());
    if (WIFSIGNALED(status))
        throw Error(Errc::system, "the job was ended because its rank-warden process got " +
                                      describe_signal(WTERMSIG(status)));
    return WEXITSTATUS(status);
}

}  // namespace shunt::cli
