#include "tests/support/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <sstream>
#include <thread>
#include <utility>

namespace shunt::test {
namespace {

using Clock = std::chrono::steady_clock;

[[noreturn]] void fail(int error, const std::string& what) {
    throw std::system_error(error, std::generic_category(), what);
}

/// Unlike a pipe, a file never makes its writer wait.
int memory_file(const std::string& contents) {
    const int fd = ::memfd_create("test-stream", MFD_CLOEXEC);
    if (fd < 0 || ::pwrite(fd, contents.data(), contents.size(), 0) < 0) fail(errno, "memfd");
    ::fcntl(fd, F_SETFL, O_APPEND);
    return fd;
}

std::string contents_of(int fd) {
    std::string text;
    std::array<char, 65536> chunk{};
    for (ssize_t count = 0;
         (count = ::pread(fd, chunk.data(), chunk.size(), std::ssize(text))) > 0;)
        text.append(chunk.data(), count);
    return text;
}

Words environment_with(const std::map<std::string, std::string>& extra) {
    Words entries;
    for (char** at = environ; *at != nullptr; ++at) {
        const std::string entry = *at;
        if (!entry.starts_with("SHUNT_") && !extra.contains(entry.substr(0, entry.find('='))))
            entries.push_back(entry);
    }
    for (const auto& [name, value] : extra) entries.emplace_back(name).append("=").append(value);
    return entries;
}

std::vector<char*> pointers_to(const Words& words) {
    std::vector<char*> pointers(words.size() + 1);
    for (std::size_t at = 0; at < words.size(); ++at)
        pointers[at] = const_cast<char*>(words[at].c_str());
    return pointers;
}

bool holds_by(Clock::time_point deadline, const std::function<bool()>& condition) {
    while (!condition()) {
        if (Clock::now() > deadline) return false;
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
    return true;
}

}  // namespace

std::ostream& operator<<(std::ostream& stream, const Finished& finished) {
    constexpr std::size_t shown = 4000;
    return stream << "status " << finished.status << (finished.timed_out ? " (timed out)" : "")
                  << "\nstdout:\n"
                  << finished.out.substr(0, shown) << "\nstderr:\n"
                  << finished.err.substr(0, shown);
}

Process::Process(const Words& command, const ProcessOptions& options)
    : out_(memory_file("")), err_(memory_file("")), deadline_(Clock::now() + options.deadline) {
    const int input = memory_file(options.input);
    posix_spawn_file_actions_t streams;
    posix_spawn_file_actions_init(&streams);
    posix_spawn_file_actions_adddup2(&streams, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&streams, out_, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&streams, err_, STDERR_FILENO);
    sigset_t all_signals;
    sigfillset(&all_signals);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &all_signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);

    const Words environment = environment_with(options.environment);
    const int error = ::posix_spawnp(&pid_, command.at(0).c_str(), &streams, &attributes,
                                     pointers_to(command).data(), pointers_to(environment).data());
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&streams);
    ::close(input);
    if (error != 0) fail(error, "cannot run " + command[0]);
}

Process::~Process() {
    if (pid_ > 0) {
        ::kill(-pid_, SIGKILL);
        ::waitpid(pid_, nullptr, 0);
    }
    ::close(out_);
    ::close(err_);
}

void Process::signal(int number) const {
    if (pid_ > 0) ::kill(pid_, number);
}

std::string Process::out() const { return contents_of(out_); }
std::string Process::err() const { return contents_of(err_); }

Finished Process::wait() {
    if (pid_ < 0) fail(ECHILD, "wait() was called twice");
    const pid_t pid = std::exchange(pid_, -1);
    int status = 0;
    const bool ended = holds_by(deadline_, [&] { return ::waitpid(pid, &status, WNOHANG) != 0; });
    if (!ended) {
        ::kill(-pid, SIGKILL);
        ::waitpid(pid, &status, 0);
    }
    return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), !ended, out(), err()};
}

Finished run(const Words& command, const ProcessOptions& options) {
    return Process(command, options).wait();
}

std::string program(const std::string& name) { return SHUNT_BIN_DIR "/" + name; }

bool eventually(const std::function<bool()>& condition) {
    return holds_by(Clock::now() + std::chrono::minutes(1), condition);
}

Words lines_of(const std::string& text) {
    Words lines;
    std::istringstream stream(text);
    for (std::string line; std::getline(stream, line);) lines.push_back(line);
    return lines;
}

TemporaryFolder::TemporaryFolder() {
    std::string name = std::filesystem::temp_directory_path() / "shunt-test-XXXXXX";
    if (::mkdtemp(name.data()) == nullptr) fail(errno, "mkdtemp");
    path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
}

}  // namespace shunt::test
