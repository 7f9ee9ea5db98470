// Two ranks that meet the situations which only a real kernel and device can stage.
// Usage: verbs_rank remap|fork|outage      an outage runs $CUT, and later $MEND, on rank 1
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <iostream>

#include "tests/conformance/kit.hpp"

namespace shunt::conformance {
namespace {

constexpr std::size_t size = 1 << 20;

/// Each round has new pages at the same address, at both ends.
void remap(Endpoint& self) {
    void* address = nullptr;
    for (int round = 1; round <= 4; ++round) {
        const int fixed = address == nullptr ? 0 : MAP_FIXED_NOREPLACE;
        address =
            mmap(address, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | fixed, -1, 0);
        expect(address != MAP_FAILED);
        const Bytes memory(static_cast<std::byte*>(address), size);
        const Buffer expected(size, static_cast<std::byte>(round));
        {
            const Registration registration =
                round == 2 ? self.register_memory(memory) : Registration();
            if (self.rank() == 0) std::ranges::copy(expected, memory.begin());
            expect_ok(
                (self.rank() == 0 ? self.send(1, 0, memory) : self.recv(0, 0, memory)).wait());
        }
        expect(same(memory, expected));
        munmap(address, size);
    }
}

void fork_meanwhile(Endpoint& self) {
    const Buffer expected = pattern(4 * size, 1);
    Buffer buffer = self.rank() == 0 ? expected : Buffer(expected.size());
    self.barrier().wait().check();
    Request transfer =
        self.rank() == 0 ? self.send(1, 0, bytes(buffer)) : self.recv(0, 0, bytes(buffer));
    int forks = 0;
    for (; !transfer.done(); ++forks) {
        self.progress();
        const pid_t child = fork();
        if (child == 0) _exit(0);
        int status = -1;
        expect(waitpid(child, &status, 0) == child && status == 0);
    }
    expect_ok(transfer.wait());
    expect(forks > 1 && same(buffer, expected));
}

/// Checked messages go both ways while the verbs rail on eth1 leaves the route and comes back.
void outage(Endpoint& self) {
    const Peer other = 1 - self.rank();
    const std::array payloads{pattern(small, 1), pattern(size, 2)};
    std::array<Buffer, 2> buffers{Buffer(small), Buffer(size)};
    std::uint64_t turn = 0;
    const auto exchange_until = [&](const char* fault, bool in_route) {
        for (int reached = 0; reached < 2; ++turn) {
            std::vector<Request> requests;
            for (std::size_t i = 0; i < buffers.size(); ++i) {
                std::ranges::fill(buffers.at(i), std::byte{});
                requests.push_back(self.recv(other, 0, bytes(buffers.at(i))));
                requests.push_back(self.send(other, 0, bytes(payloads.at(i)), {.data = turn}));
            }
            const char* command =
                fault == nullptr ? nullptr : std::getenv(std::exchange(fault, nullptr));
            if (command != nullptr && self.rank() == 1) expect(std::system(command) == 0);
            expect_ok(wait_all(requests));
            expect(requests[0].wait().data == turn && requests[2].wait().data == turn);
            expect(same(buffers[0], payloads[0]) && same(buffers[1], payloads[1]));
            reached = in_route == std::ranges::any_of(self.route(other).rails,
                                                      [](const RailInfo& rail) {
                                                          return rail.transport == "verbs" &&
                                                                 rail.port == "eth1";
                                                      })
                          ? 1
                          : 0;
            expect_ok(self.allreduce(reached, std::plus{}).wait());
        }
    };
    exchange_until(nullptr, true);
    exchange_until("CUT", false);
    exchange_until("MEND", true);
    const std::uint64_t carried = self.stats().bytes_by_rail.at("verbs eth1");
    for (int carrying = 0; carrying < 2;) {
        exchange_until(nullptr, true);
        carrying = self.stats().bytes_by_rail.at("verbs eth1") > carried ? 1 : 0;
        expect_ok(self.allreduce(carrying, std::plus{}).wait());
    }
    expect(self.stats().failovers > 0 && self.stats().failbacks > 0);
    for (const auto& [transport, count] : self.stats().bytes_by_transport) {
        if (count > 0) std::cout << transport << ' ';
    }
}

}  // namespace
}  // namespace shunt::conformance

int main(int count, char** words) try {
    using namespace shunt::conformance;
    const std::map<std::string, void (*)(shunt::Endpoint&)> cases{
        {"remap", remap}, {"fork", fork_meanwhile}, {"outage", outage}};
    shunt::Endpoint self = shunt::join();
    cases.at(count == 2 ? words[1] : "")(self);
    self.barrier().wait().check();
    expect(self.stats().bytes_by_transport.contains("verbs"));
    self.close().check();
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
