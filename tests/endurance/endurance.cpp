// The processes of the long runs: an echo server, and clients that check every echo.
//   endurance server ADDRESS_FILE              until SIGTERM
//   endurance client ADDRESS_FILE ROUNDS       or until SIGTERM
//   endurance cycles COUNT
#include <malloc.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <numeric>
#include <random>
#include <shunt/shunt.hpp>
#include <thread>

namespace {

using namespace std::chrono_literals;
using Message = std::vector<std::uint32_t>;

constexpr shunt::Tag question = 1, answer = 2;

std::atomic<bool> stopping{false};

void require(bool holds, const std::string& failure) {
    if (!holds) throw std::runtime_error(failure);
}

/// Keeps nothing about its clients, so whatever grows is shunt's.
void serve(shunt::Endpoint& self) {
    while (!stopping) {
        if (!self.probe(shunt::any_peer, question, {.timeout = 200ms}).wait().ok()) continue;
        Message message;
        const shunt::Status got = self.recv(shunt::any_peer, question, message).wait();
        if (!got.ok()) continue;  // Its sender was killed. One that lives would miss the echo.
        self.send(got.peer, answer, std::move(message), {.data = got.data})
            .then([](const shunt::Status&) {});
    }
}

/// Mostly small. A few are too long to go whole, and long enough to be striped.
Message make_message(std::mt19937& random) {
    Message message(random() % (random() % 16 == 0 ? 200'000 : 500));
    std::iota(message.begin(), message.end(), static_cast<std::uint32_t>(random()));
    return message;
}

/// Sends a burst, and requires each echo once, whole and in order.
void exchange(shunt::Endpoint& self, shunt::Peer server, std::mt19937& random,
              std::uint64_t& next) {
    std::vector<Message> messages(1 + random() % 8);
    std::vector<shunt::Request> sends;
    for (Message& message : messages) {
        message = make_message(random);
        sends.push_back(
            self.send(server, question, shunt::bytes(message), {.data = next + sends.size()}));
    }
    for (const Message& message : messages) {
        Message echo;
        const shunt::Status got = self.recv(server, answer, echo, {.timeout = 60s}).wait();
        got.check();
        require(got.data == next,
                "echo " + std::to_string(got.data) + " came in place of " + std::to_string(next));
        require(echo == message, "echo " + std::to_string(next) + " is damaged");
        ++next;
    }
    shunt::wait_all(sends).check();
}

void run_server(const std::string& file) {
    shunt::Endpoint self = shunt::open();
    std::ofstream(file + ".new") << self.address().text() << '\n';
    std::filesystem::rename(file + ".new", file);
    serve(self);
}

void run_client(const std::string& file, long rounds) {
    std::string address;
    std::ifstream(file) >> address;
    shunt::Endpoint self = shunt::open();
    const shunt::Peer server = self.connect(address);
    std::mt19937 random(static_cast<unsigned>(getpid()));
    std::uint64_t next = 0;
    for (long round = 0; round < rounds && !stopping; ++round) {
        exchange(self, server, random, next);
        // Both the program and the keeper get to drive the engine.
        if (round % 2 == 0) self.sleep_for(40ms).wait().check();
        if (round % 2 == 1) std::this_thread::sleep_for(40ms);
    }
    require(!self.try_probe(server, answer), "an echo came twice");
    const auto failovers = self.stats().failovers;
    self.close().check();
    std::printf("%lu %lu\n", next, failovers);
}

struct Holdings {
    long heap_bytes = 0, descriptors = 0, threads = 0, mappings = 0;
};

Holdings measure(long cycles) {
    // An actor that has ended keeps some memory until its last timer is due, within 5 s.
    std::this_thread::sleep_for(6s);
    const auto entries = [](const char* folder) {
        return std::distance(std::filesystem::directory_iterator(folder), {});
    };
    Holdings now{0, entries("/proc/self/fd"), entries("/proc/self/task"), 0};
    std::ifstream maps("/proc/self/maps");
    for (std::string line; std::getline(maps, line);)
        now.mappings += line.find("/memfd:") != std::string::npos ? 1 : 0;
    const auto heap = mallinfo2();  // Zeros under a sanitizer, which looks for leaks itself.
    now.heap_bytes = static_cast<long>(heap.uordblks + heap.hblkhd);
    std::printf("%ld cycles: heap %ld bytes, %ld descriptors, %ld threads, %ld shared mappings\n",
                cycles, now.heap_bytes, now.descriptors, now.threads, now.mappings);
    return now;
}

void run_cycles(long count) {
    // By then the server remembers as many former peers as it ever will.
    constexpr long warm_up = 300;
    // A peer's number is never reused, and costs a pointer and a byte in tables that double.
    constexpr long bytes_per_peer = 20;
    // The server keeps a spare replay block of 256 KiB for each client that it has had at once.
    constexpr long spare_block_bytes = 800 << 10;
    require(count > warm_up, "give more than " + std::to_string(warm_up) + " cycles");

    shunt::Endpoint server = shunt::open();
    const shunt::Address address = server.address();
    server.on_event([](const shunt::Event&) {});
    const std::jthread serving([&](const std::stop_token& stop) {
        const std::stop_callback on_stop(stop, [] { stopping = true; });
        serve(server);
    });
    std::mt19937 random(1);
    std::uint64_t echoes = 0;
    long cycle = 0;
    const auto cycle_until = [&](long end) {
        for (; cycle < end; ++cycle) {
            shunt::Endpoint self = shunt::open({.enable = cycle % 2 == 0 ? "shm" : "tcp"});
            exchange(self, self.connect(address), random, echoes);
            self.close().check();
        }
    };
    cycle_until(warm_up);
    const Holdings first = measure(cycle);
    cycle_until(count);
    const Holdings last = measure(cycle);
    require(last.descriptors <= first.descriptors, "descriptors grew");
    require(last.threads <= first.threads, "threads grew");
    require(last.mappings <= first.mappings, "shared mappings grew");
    require(last.heap_bytes - first.heap_bytes <= spare_block_bytes + bytes_per_peer * count,
            "the heap grew");
    std::printf("%ld cycles, %lu echoes, none lost\n", count, echoes);
}

}  // namespace

int main(int argc, char** argv) try {
    const std::vector<std::string> words(argv + 1, argv + argc);
    if (argc == 3 && words[0] == "cycles") return run_cycles(std::stol(words[1])), 0;
    std::signal(SIGTERM, [](int) { stopping = true; });
    if (argc == 3 && words[0] == "server") return run_server(words[1]), 0;
    if (argc == 4 && words[0] == "client") return run_client(words[1], std::stol(words[2])), 0;
    std::fputs("usage: endurance server FILE | client FILE ROUNDS | cycles COUNT\n", stderr);
    return 2;
} catch (const std::exception& error) {
    std::fprintf(stderr, "endurance %s: %s\n", argv[1], error.what());
    return 1;
}
