// One rank of a job that mpirun or srun starts. Prints one line. Usage: launched_rank SCENARIO
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <sstream>

#include "tests/launchers/exchange.hpp"

namespace shunt::conformance {
namespace {

using namespace std::chrono_literals;

std::string contents(const std::filesystem::path& path) {
    return (std::ostringstream() << std::ifstream(path).rdbuf()).str();
}

/// What a guest must leave as it was.
std::string habits() {
    std::string text;
    for (int number = 1; number < SIGSYS; ++number) {
        struct sigaction action {};
        ::sigaction(number, nullptr, &action);
        text += std::to_string(reinterpret_cast<std::uintptr_t>(action.sa_handler)) + ' ';
    }
    std::istringstream status(contents("/proc/thread-self/status"));
    for (std::string line; std::getline(status, line);) {
        if (line.starts_with("SigBlk") || line.starts_with("Cpus_allowed:")) text += line;
    }
    return text;
}

/// A signal that the main thread blocks must stay pending, not go to a thread of shunt or PMIx.
void expect_no_thread_takes_signals() {
    sigset_t user;
    sigemptyset(&user);
    sigaddset(&user, SIGUSR1);
    ::pthread_sigmask(SIG_BLOCK, &user, nullptr);
    ::kill(::getpid(), SIGUSR1);
    expect(::sigwaitinfo(&user, nullptr) == SIGUSR1);
}

std::string guest() {
    const std::string before = habits();
    Endpoint self = join();
    expect(habits() == before, before + " became " + habits());
    expect_no_thread_takes_signals();
    const pid_t child = ::fork();
    if (child == 0) ::_exit(0);
    expect(::waitpid(child, nullptr, 0) == child);
    return exchange_with_all(self);
}

std::string twice() {
    Endpoint first = join(), second = join();
    expect(first.address() != second.address());
    exchange_with_all(second);
    expect_ok(second.close());
    return exchange_with_all(first);
}

/// Ranks that have never met still connect once rank 0 is gone.
std::string first_leaves() {
    Endpoint self = join();
    if (self.rank() == 0) return "left";
    expect(!self.recv(0, 0, Bytes{}, {.timeout = 60s}).wait().ok());
    return exchange_with_all(self, 1);
}

/// Exits with its endpoint open, and with a send that is still to be delivered.
std::string exits() {
    Endpoint self = join();
    int value = 0;
    if (self.rank() == 0) {
        for (Peer peer = 1; peer < self.size(); ++peer)
            expect_ok(self.recv(peer, 0, bytes(value), {.timeout = 60s}).wait());
    } else {
        expect_ok(self.send(0, 0, bytes(value)).wait());
    }
    std::cout << "exits\n" << std::flush;
    std::exit(0);
}

/// Counts this host's TCP listeners that are not on loopback, while all ranks are there.
std::string listeners() {
    const auto count = [] {
        int outside = 0;
        std::istringstream table(contents("/proc/net/tcp6") + contents("/proc/net/tcp"));
        for (std::string line; std::getline(table, line);) {
            std::string slot, local, remote, state;
            std::istringstream(line) >> slot >> local >> remote >> state;
            outside += state == "0A" && local.find("0100007F:") == std::string::npos;
        }
        return outside;
    };
    const int before = count();
    Endpoint self = join();
    const int added = count() - before;
    expect_ok(self.barrier().wait());
    return added > 0 ? "outside" : "inside";
}

std::string play(const std::string& scenario) {
    if (scenario == "guest") return guest();
    if (scenario == "twice") return twice();
    if (scenario == "first-leaves") return first_leaves();
    if (scenario == "exits") return exits();
    if (scenario == "listeners") return listeners();
    Endpoint self = join();
    if (scenario == "exchange") return exchange_with_all(self);
    expect(scenario == "loaded");
    return contents("/proc/self/maps").find("libpmix") == std::string::npos ? "no PMIx" : "PMIx";
}

}  // namespace
}  // namespace shunt::conformance

int main(int argc, char** argv) try {
    std::cout << shunt::conformance::play(argc == 2 ? argv[1] : "") + '\n' << std::flush;
} catch (const std::exception& error) {
    std::cerr << std::string(error.what()) + '\n';
    return 1;
}
