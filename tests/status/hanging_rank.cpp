// A job of two that hangs because the tags do not agree, with rank 0 stuck in the way that is
// named. Each rank prints "rank R is PID" once it hangs, and ends within two minutes.
#include <unistd.h>

#include <cstdio>
#include <shunt/shunt.hpp>
#include <string_view>
#include <vector>

namespace {

using shunt::Endpoint;
using shunt::Request;

void announce(const Endpoint& self) {
    std::printf("rank %d is %d\n", self.rank(), getpid());
    std::fflush(stdout);
}

[[noreturn]] void block(const Endpoint& self) {
    announce(self);
    for (;;) pause();
}

[[noreturn]] void hang(Endpoint& self, std::string_view how) {
    int value = 0;
    Request wanted = self.recv(1, 7, shunt::bytes(value));
    if (how == "callback") {
        self.sleep_for({}).then([&](const shunt::Status&) { block(self); });
        wanted.wait().check();
    }
    if (how == "crowded") {
        for (shunt::Tag tag = 0; tag < 100'000; ++tag)
            self.recv(1, 1000 + tag / 2, shunt::bytes(value)).detach();
        self.send(1, 5, shunt::bytes(value), {.synchronous = true}).detach();
        self.barrier().detach();
    }
    announce(self);
    while (how == "spinning") self.progress();
    for (volatile unsigned sum = 0; how == "computing";) sum = sum + 1;
    wanted.wait().check();
    std::abort();
}

}  // namespace

int main(int argc, char** argv) {
    alarm(120);
    const std::string_view how = argc == 2 ? argv[1] : "";
    Endpoint self = shunt::join();
    if (how == "two_endpoints") {
        Endpoint other = shunt::open({.thread_safe = true});
        const shunt::Address address = self.address();
        std::printf("%s\n", address.text().c_str());
        other.route(other.connect(address));
        block(self);
    }
    self.route(1 - self.rank());
    if (how == "reducer") {
        int value = 0;
        const auto stuck = [&](int, int) -> int { block(self); };
        self.allreduce(value, stuck).wait().check();
    }
    if (self.rank() == 0) {
        self.probe(1, 9).wait().check();
        hang(self, how);
    }
    const int small = 0;
    const std::vector<char> large(1 << 20);
    for (int i = 0; i < 3; ++i) self.send(0, 8, shunt::bytes(small), {.channel = 2}).detach();
    Request offered = self.send(0, 9, shunt::bytes(large));
    announce(self);
    offered.wait().check();
}
