// Exchanges messages with every rank, and prints as JSON what that has done to the process.
#include <sched.h>
#include <sys/resource.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <shunt/shunt.hpp>

namespace {

std::vector<void (*)(int)> handlers() {
    std::vector<void (*)(int)> all;
    for (int signal = 1; signal < 32; ++signal) {
        struct sigaction action {};
        sigaction(signal, nullptr, &action);
        all.push_back(action.sa_handler);
    }
    return all;
}

cpu_set_t cores_of(int thread) {
    cpu_set_t cores{};
    sched_getaffinity(thread, sizeof cores, &cores);
    return cores;
}

bool every_thread_has(const cpu_set_t& cores) {
    bool same = true;
    for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
        const cpu_set_t found = cores_of(std::stoi(task.path().filename()));
        same &= CPU_EQUAL(&found, &cores);
    }
    return same;
}

long sleeps() {
    rusage usage{};
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw;
}

bool maps_libfabric() {
    std::ifstream maps("/proc/self/maps");
    for (std::string line; std::getline(maps, line);) {
        if (line.find("/libfabric.so") != std::string::npos) return true;
    }
    return false;
}

}  // namespace

int main() try {
    std::signal(SIGTERM, [](int) { std::_Exit(1); });
    const auto handlers_before = handlers();
    const cpu_set_t cores_before = cores_of(0);

    shunt::Endpoint self = shunt::join();
    const std::vector<char> out(300'000, 'x');
    std::vector<char> in(out.size());
    for (int step = 1; step < self.size(); ++step) {
        shunt::Request sent = self.send((self.rank() + step) % self.size(), 0, shunt::bytes(out));
        self.recv((self.rank() + self.size() - step) % self.size(), 0, shunt::bytes(in))
            .wait()
            .check();
        sent.wait().check();
    }
    // A rank that waits must sleep, which counts as a voluntary switch.
    const long sleeps_before = sleeps();
    self.sleep_for(std::chrono::milliseconds(300)).wait().check();
    const bool slept = sleeps() > sleeps_before;

    shunt::Stats stats = self.stats();
    std::cout << std::boolalpha << R"({"intact":)" << (in == out) << R"(,"ofi_bytes":)"
              << stats.bytes_by_transport["ofi"] << R"(,"mapped":)" << maps_libfabric()
              << R"(,"same_handlers":)" << (handlers() == handlers_before) << R"(,"same_cores":)"
              << every_thread_has(cores_before) << R"(,"slept":)" << slept << "}\n";
    self.close().check();
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
