#pragma once

#include <sys/types.h>

#include <chrono>
#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace shunt::test {

using Words = std::vector<std::string>;

struct ProcessOptions {
    /// On top of this process's environment, from which every `SHUNT_*` variable is removed.
    std::map<std::string, std::string> environment{};
    /// All of standard input.
    std::string input{};
    /// From the start. A guard against a hang, not a measurement.
    std::chrono::seconds deadline{120};
};

struct Finished {
    /// The exit status, or 128 plus the signal, as a shell reports it.
    int status = -1;
    /// Whether it was killed at its deadline.
    bool timed_out = false;
    std::string out{}, err{};
};

/// Prints all of it, for Catch2's `INFO`.
std::ostream& operator<<(std::ostream& stream, const Finished& finished);

/// A running command in a process group of its own, which is killed if it is dropped unfinished.
class Process {
public:
    explicit Process(const Words& command, const ProcessOptions& options = {});
    Process(const Process&) = delete;
    ~Process();

    pid_t pid() const { return pid_; }
    void signal(int number) const;
    /// What it has written so far.
    std::string out() const;
    std::string err() const;
    Finished wait();

private:
    pid_t pid_ = -1;
    int out_, err_;
    std::chrono::steady_clock::time_point deadline_;
};

Finished run(const Words& command, const ProcessOptions& options = {});

/// The path of a program of this build, such as `shunt` or `example_ring`.
std::string program(const std::string& name);

/// Polls until `condition` holds. Returns false if it does not within a minute.
bool eventually(const std::function<bool()>& condition);

Words lines_of(const std::string& text);

/// A new, empty folder that is removed with everything in it.
class TemporaryFolder {
public:
    TemporaryFolder();
    TemporaryFolder(const TemporaryFolder&) = delete;
    ~TemporaryFolder();

    const std::filesystem::path& path() const { return path_; }

private:
    std::filesystem::path path_;
};

}  // namespace shunt::test
