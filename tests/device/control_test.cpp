// Faults on the control channel that carries the `oob` and `xoob` handshakes.
#include "tests/device/lab.hpp"

namespace shunt::device {

TEST_CASE("a handshake fault takes one write, and later writes flow", "[simulator]") {
    const auto [action, expected] =
        GENERATE(table<std::string, std::string>({{"'drop'", "acd"},
                                                  {"'repeat'", "abbcd"},
                                                  {"'repeat'\nlatency = '5ms'", "abcdb"},
                                                  {"'delay'\nlatency = '5ms'", "acdb"}}));
    const bool one_host = GENERATE(false, true);
    CAPTURE(action, one_host);
    const std::string cluster =
        one_host ? network_text("ib") + host_text(0, "mtu = 2044", "ranks = 2") : two_hosts("ib");
    on_simulator(cluster, [&, action = action, expected = expected](SimulatedLab& lab) {
        Side &a = lab.side(0), &b = lab.side(1);
        const runtime::SocketAddress place =
            one_host ? runtime::SocketAddress{"control"}
                     : runtime::SocketAddress{"", runtime::Ip::v4(0x0a000002), 7000};
        const int listener = b.platform.listen(place).fd, near = a.platform.dial(place, "", {}).fd;
        REQUIRE(b.wait_for([&] { return b.readable(listener); }));
        const int far = b.platform.accept(listener).fd;

        lab.strike("kind = 'drop-handshake'\nrank = 0\nmessage = 'xoob join'\naction = " + action);
        char letter = 'a';
        for (const char* message : {"xoob joined", "xoob join", "xoob join", ""}) {
            if (*message != 0) a.platform.trace(1, 2, 3, message);
            const ConstBytes piece = std::as_bytes(std::span(&letter, 1));
            CHECK(a.platform.write(near, {&piece, 1}, {}).bytes == 1);
            a.pause(10us);
            ++letter;
        }
        b.pause(10ms);
        std::string arrived;
        for (std::byte one{}; b.platform.read(far, {&one, 1}, nullptr).bytes == 1;)
            arrived += static_cast<char>(one);
        CHECK(arrived == expected);
        a.platform.close(near);
        b.platform.close(far);
        b.platform.close(listener);
    });
}

}  // namespace shunt::device
