#include "cli/run/signals.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace shunt::cli {
namespace {

constexpr std::array ending{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
constexpr std::array passing{SIGUSR1, SIGUSR2, SIGTSTP, SIGCONT};

}  // namespace

bool is_ending(int signal) { return std::ranges::count(ending, signal) > 0; }

bool is_forwarded(int signal) {
    return is_ending(signal) || std::ranges::count(passing, signal) > 0;
}

sigset_t block_signals() {
    sigset_t signals;
    sigemptyset(&signals);
    for (const int signal : ending) sigaddset(&signals, signal);
    for (const int signal : passing) sigaddset(&signals, signal);
    for (const int signal : {SIGCHLD, SIGPIPE, launcher_died}) sigaddset(&signals, signal);
    struct sigaction hangup {};
    if (::sigaction(SIGHUP, nullptr, &hangup) == 0 && hangup.sa_handler == SIG_IGN)
        sigdelset(&signals, SIGHUP);
    ::sigprocmask(SIG_BLOCK, &signals, nullptr);

    // Ranks inherit an ignored signal, and an ignored SIGCHLD would hide their exit status.
    for (int signal = 1; signal < NSIG; ++signal)
        if (sigismember(&signals, signal) == 1) std::signal(signal, SIG_DFL);
    return signals;
}

int next_signal(const sigset_t& signals, Duration timeout) {
    const std::int64_t nanoseconds = std::max(timeout, Duration::zero()).count();
    const timespec limit{nanoseconds / std::nano::den, nanoseconds % std::nano::den};
    return std::max(::sigtimedwait(&signals, nullptr, timeout == forever ? nullptr : &limit), 0);
}

std::string describe_signal(int signal) {
    const char* name = ::sigabbrev_np(signal);
    if (name == nullptr) return fmt::format("signal {}", signal);
    return fmt::format("signal {} (SIG{})", signal, name);
}

}  // namespace shunt::cli
