// Each rank passes its number to the next, with coroutines.
//   shunt run -n 4 example_ring
#include <cstdio>
#include <shunt/shunt.hpp>

using namespace std::chrono_literals;

shunt::Task<> ring(shunt::Endpoint& self) {
    constexpr shunt::Tag token_tag = 7;
    const shunt::Peer next = (self.rank() + 1) % self.size();
    int mine = self.rank(), theirs = -1;

    shunt::Request incoming =
        self.recv(shunt::any_peer, token_tag, shunt::bytes(theirs), {.timeout = 5s});
    (co_await self.send(next, token_tag, shunt::bytes(mine))).check();
    const shunt::Status got = co_await incoming;
    got.check();
    std::printf("rank %d of %d got %d from rank %d\n", self.rank(), self.size(), theirs, got.peer);
}

int main() try {
    shunt::Endpoint self = shunt::join();
    self.run(ring(self));
} catch (const shunt::Error& error) {
    std::fprintf(stderr, "ring: %s\n", error.what());
    return 1;
}
