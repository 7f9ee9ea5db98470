// A ping-pong through each of the other ways in which a program can wait.
#include <sys/epoll.h>

#include "cli/bench/slots.hpp"
#include "cli/bench/timing.hpp"
#include "cli/bench/workloads.hpp"
#include "cli/run/descriptor.hpp"

namespace shunt::cli {
namespace {

constexpr std::uint64_t turns_per_step = 100;

/// One end of the game. Rank 0 serves.
struct Player {
    Player(Endpoint& endpoint, std::size_t size) : self(endpoint), out(1, size), in(1, size) {}

    Request send(std::uint64_t turn) const {
        fill(out[0], turn);
        return self.send(1 - self.rank(), 0, out[0]);
    }
    Request receive() const { return self.recv(1 - self.rank(), 0, in[0]); }
    bool serves() const { return self.rank() == 0; }

    Endpoint& self;
    const Slots out, in;
};

double half_round_trip_us(Endpoint& self, auto step) {
    return median_step_seconds(self, step) / turns_per_step / 2 * 1e6;
}

Task<> play(const Player& player) {
    for (std::uint64_t turn = 0; turn < turns_per_step; ++turn) {
        if (player.serves()) (co_await player.send(turn)).check();
        (co_await player.receive()).check();
        verify(player.in[0], turn);
        if (!player.serves()) (co_await player.send(turn)).check();
    }
}

/// Each receive's callback sends the answer and posts the next receive.
struct Rally {
    void start() {
        turn = 0;
        if (player.serves()) player.send(turn).detach();
        listen();
    }
    void listen() {
        player.receive().then([this](const Status& status) {
            status.check();
            verify(player.in[0], turn);
            if (!player.serves()) player.send(turn).detach();
            if (++turn == turns_per_step) return end.cancel();
            if (player.serves()) player.send(turn).detach();
            listen();
        });
    }

    Player player;
    std::uint64_t turn = 0;
    Request end{};
};

}  // namespace

Figure latency_with_coroutines(Endpoint& self, std::size_t size) {
    const Player player(self, size);
    return half_round_trip_us(self, [&] { self.run(play(player)); });
}

Figure latency_with_callbacks(Endpoint& self, std::size_t size) {
    Rally rally{{self, size}};
    return half_round_trip_us(self, [&] {
        rally.end = self.sleep_for(forever);
        rally.start();
        static_cast<void>(rally.end.wait());
    });
}

Figure latency_with_epoll(Endpoint& self, std::size_t size) {
    const Descriptor poller(epoll_create1(EPOLL_CLOEXEC));
    epoll_event event{.events = EPOLLIN, .data = {}};
    if (epoll_ctl(poller.get(), EPOLL_CTL_ADD, self.fd(), &event) != 0)
        throw std::system_error(errno, std::generic_category(), "epoll_ctl");
    Rally rally{{self, size}};
    return half_round_trip_us(self, [&] {
        for (rally.start(); rally.turn != turns_per_step; self.progress()) {
            if (self.prepare_wait()) epoll_wait(poller.get(), &event, 1, -1);
        }
    });
}

}  // namespace shunt::cli
