#include "cli/run/warden.hpp"

#include <fmt/core.h>
#include <sys/wait.h>

#include <algorithm>
#include <map>
#include <optional>

#include "cli/command.hpp"
#include "cli/run/join_watch.hpp"
#include "cli/run/signals.hpp"
#include "runtime/support/quantity.hpp"

namespace shunt::cli {
namespace {

using Clock = std::chrono::steady_clock;

/// The rank that caused a failure may end a moment after a peer that noticed it. Waiting this long
/// before ending the job lets it be named too.
constexpr Duration settle_time = std::chrono::milliseconds(100);
constexpr int max_failures_named = 8;

/// A line that a stalled reader has left no room for is dropped.
void say(const std::string& text) {
    const std::string line = "shunt: " + text + "\n";
    [[maybe_unused]] const ssize_t written = ::write(STDERR_FILENO, line.data(), line.size());
}

std::string describe_end(int status) {
    if (WIFEXITED(status)) return fmt::format("exited with status {}", WEXITSTATUS(status));
    return "was killed by " + describe_signal(WTERMSIG(status));
}

class Warden {
public:
    explicit Warden(const Job& job) : job_(job), join_watch_(job.root) {}

    void start(const RankSetup& setup) { ranks_[start_rank(job_, setup)] = setup.rank; }

    int run(const sigset_t& signals) {
        while (!ranks_.empty()) {
            const int signal = next_signal(signals, due_ ? *due_ - Clock::now() : forever);
            if (signal == launcher_died) return exit_failure;
            if (is_forwarded(signal)) forward(signal);
            reap();
            if (due_ && *due_ <= Clock::now() && !ranks_.empty()) on_due();
        }
        if (!job_.keep_going && failures_ > max_failures_named)
            say(fmt::format("{} more ranks failed", failures_ - max_failures_named));
        return failed_ ? exit_failure : exit_success;
    }

private:
    /// What `due_` means depends on the phase: see `on_due`.
    enum class Phase { running, settling, ending, killed };

    void enter(Phase phase, Duration due_in) {
        phase_ = phase;
        due_.reset();
        if (due_in != forever) due_ = Clock::now() + due_in;
    }

    void signal_ranks(int signal) const {
        // A rank may have left its group.
        for (const auto& [pid, rank] : ranks_) ::kill(::getpgid(pid) == pid ? -pid : pid, signal);
    }

    void end_job(int signal) {
        signal_ranks(signal);
        signal_ranks(SIGCONT);
        enter(Phase::ending, job_.grace);
    }

    void forward(int signal) {
        if (is_ending(signal) && phase_ < Phase::ending) {
            say("ending the job on " + describe_signal(signal));
            end_job(signal);
        } else {
            signal_ranks(signal);
        }
    }

    void reap() {
        int status = 0;
        for (pid_t pid = 0; (pid = ::waitpid(-1, &status, WNOHANG)) > 0;)
            if (const auto ended = ranks_.extract(pid)) on_exit(ended.mapped(), pid, status);
    }

    void on_exit(int rank, pid_t pid, int status) {
        if (!first_exited_) first_exited_ = rank;
        rank_zero_exited_ |= rank == 0;
        if (phase_ == Phase::running && !due_) enter(Phase::running, JoinWatch::interval);
        if (status == 0) return;

        failed_ = true;
        if (phase_ >= Phase::ending) return;
        const bool ends_job = phase_ == Phase::running && !job_.keep_going;
        if (++failures_ <= max_failures_named || job_.keep_going)
            say(fmt::format("rank {} (pid {}) {}{}", rank, pid, describe_end(status),
                            ends_job && !ranks_.empty() ? "; ending the job" : ""));
        if (ends_job) enter(Phase::settling, settle_time);
    }

    void on_due() {
        if (phase_ == Phase::running) {
            check_join();
        } else if (phase_ == Phase::settling) {
            end_job(SIGTERM);
        } else {
            say(fmt::format("killing {} rank(s) that did not end within {}; `--grace` allows more",
                            ranks_.size(), runtime::format_duration(job_.grace)));
            signal_ranks(SIGKILL);
            enter(Phase::killed, forever);
        }
    }

    void check_join() {
        if (!join_watch_.someone_waits(rank_zero_exited_))
            return enter(Phase::running, JoinWatch::interval);
        say(fmt::format(
            "rank {} exited without joining, and others wait for it; ending the job. Every rank "
            "must call shunt::join()",
            *first_exited_));
        failed_ = true;
        end_job(SIGTERM);
    }

    const Job& job_;
    /// The ranks that have not been reaped, by process.
    std::map<pid_t, int> ranks_;
    Phase phase_ = Phase::running;
    std::optional<Time> due_;
    JoinWatch join_watch_;
    std::optional<int> first_exited_;
    bool rank_zero_exited_ = false;
    bool failed_ = false;
    int failures_ = 0;
};

}  // namespace

int watch_ranks(const Job& job, std::vector<RankSetup> setups, const sigset_t& signals) {
    try {
        Warden warden(job);
        for (const RankSetup& setup : setups) warden.start(setup);
        setups.clear();
        return warden.run(signals);
    } catch (const std::exception& error) {
        say(error.what());
        return exit_failure;
    }
}

}  // namespace shunt::cli
