// Two ranks that meet the situations which only a real kernel and device can stage.
// Usage: rdma_rank remap|fork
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
        address = mmap(address, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | fixed, -1, 0);
        expect(address != MAP_FAILED);
        const Bytes memory(static_cast<std::byte*>(address), size);
        const Buffer expected(size, static_cast<std::byte>(round));
        {
            const Registration registration = round == 2 ? self.register_memory(memory) : Registration();
            if (self.rank() == 0) std::ranges::copy(expected, memory.begin());
            expect_ok((self.rank() == 0 ? self.send(1, 0, memory) : self.recv(0, 0, memory)).wait());
        }
        expect(same(memory, expected));
        munmap(address, size);
    }
}

void fork_meanwhile(Endpoint& self) {
    const Buffer expected = pattern(4 * size, 1);
    Buffer buffer = self.rank() == 0 ? expected : Buffer(expected.size());
    self.barrier().wait().check();
    Request transfer = self.rank() == 0 ? self.send(1, 0, bytes(buffer)) : self.recv(0, 0, bytes(buffer));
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

}  // namespace
}  // namespace shunt::conformance

int main(int count, char** words) try {
    using namespace shunt::conformance;
    const std::map<std::string, void (*)(shunt::Endpoint&)> cases{{"remap", remap}, {"fork", fork_meanwhile}};
    shunt::Endpoint self = shunt::join();
    cases.at(count == 2 ? words[1] : "")(self);
    self.barrier().wait().check();
    expect(self.stats().bytes_by_transport.contains("verbs"));
    self.close().check();
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
