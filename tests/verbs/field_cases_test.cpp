// Situations that users of RDMA meet, in the simulator.
#include "tests/verbs/fixture.hpp"

namespace shunt::sim {
namespace {

std::string roce_text(const std::string& second_host = "verbs = 'mlx5_0', gid_index = 5") {
    return "[[network]]\nname = 'lan'\ntype = 'eth'\nspeed = '25Gb/s'\n"
           "[[host]]\nname = 'node'\ncount = 2\n"
           "port = [{ name = 'eth0', network = 'lan', address = '10.0.0.1/24', verbs = 'mlx5_0', "
           "gid_index = 3 }]\n"
           "[[host]]\nname = 'other'\n"
           "port = [{ name = 'eth0', network = 'lan', address = '10.0.0.9/24', " +
           second_host + " }]\n";
}

TEST_CASE("a routable RoCE v2 GID is chosen and shown") {
    for (const char* handshake : {"rdmacm", "cm", "oob"}) {
        const RailInfo rail =
            live_route(Simulation::from_text(roce_text()), 2, 0, {.handshake = handshake})
                .rails.at(0);
        CHECK(rail.gid == "5 (RoCE v2, 10.0.0.9)");
        CHECK(rail.mtu == 1024);
    }
}

TEST_CASE("ports with different MTUs agree on the smaller") {
    for (const char* handshake : {"rdmacm", "cm", "oob"}) {
        for (std::uint64_t seed = 1; seed <= 4; ++seed) {
            const Result result =
                Simulation::from_text(
                    roce_text("verbs = 'mlx5_0', mtu = 9000") +
                    "[[traffic]]\npattern = 'all-to-all'\nsize = '100KiB'\ncount = 2\n")
                    .run({.seed = seed, .options = {.handshake = handshake}});
            check_all_on(result, "verbs");
        }
    }
}

TEST_CASE("a rank with no RDMA device uses TCP, at both ends, and the others keep verbs") {
    const auto transport = [](Peer from, Peer to) {
        return live_route(Simulation::from_text(roce_text("mtu = 1500")), from, to)
            .rails.at(0)
            .transport;
    };
    CHECK(transport(0, 1) == "verbs");
    CHECK(transport(0, 2) == "tcp");
    CHECK(transport(2, 0) == "tcp");
}

TEST_CASE("a port that comes back with its GID at another index gets a new rail") {
    for (const char* handshake : {"rdmacm", "cm", "oob"}) {
        Simulation simulation = Simulation::from_text(roce_text());
        std::vector<std::string> gids;
        const Result result = simulation.run(
            [&](Endpoint& self) {
                for (int round = 0; round < 2; ++round) {
                    self.barrier().wait().check();
                    if (self.rank() == 0) gids.push_back(self.route(1).rails.at(0).gid);
                    if (self.rank() == 0 && round == 0)
                        simulation.inject({.kind = "link-down",
                                           .at = 10ms,
                                           .duration = 100ms,
                                           .port = "node0:eth0"});
                    self.sleep_for(2s).wait().check();
                }
            },
            {.options = {.enable = "verbs", .handshake = handshake}});
        check_passed(result);
        CHECK(gids.at(0) == "3 (RoCE v2, 10.0.0.1)");
        CHECK(gids.at(1) != gids.at(0));
        CHECK_THAT(gids.at(1), Catch::EndsWith("(RoCE v2, 10.0.0.1)"));
    }
}

TEST_CASE("a port that is up before it passes data carries none until it does") {
    Simulation simulation = Simulation::from_text(
        infiniband_text(2, 1) + stream_text("10KiB", 300) + "interval = '10ms'\n");
    simulation.inject({.kind = "link-down", .at = 50ms, .duration = 100ms, .port = "node1:ib0"});
    simulation.inject({.kind = "black-hole", .at = 100ms, .duration = 1s, .port = "node1:ib0"});
    const Result result = simulation.run({.options = {.handshake = "oob"}});
    check_delivered(result);
    CHECK(result.failovers == 2);
    CHECK(result.failbacks == 2);
    for (const Result::Moment& moment : result.timeline) {
        if (moment.kind == "failback") CHECK(moment.time > 1100ms);
    }
}

TEST_CASE("with 64 KiB of locked memory the route falls back, naming the need and the limit") {
    const std::string text = infiniband_text(2, 1, 1, "memlock = '64KiB'");
    const Route route = live_route(Simulation::from_text(text), 1, 0);
    CHECK(route.rails.at(0).transport == "tcp");
    CHECK(mentions(reasons(route), "the locked-memory limit is 64 KiB, and verbs needs 1 MiB"));

    const Result refused =
        Simulation::from_text(text + stream_text("1KiB", 1)).run({.options = {.enable = "verbs"}});
    CHECK(mentions(refused.failures, "ulimit -l"));
    CHECK(refused.virtual_time < 5s);
}

TEST_CASE("with 8 MiB of locked memory the pools shrink, and what does not fit is copied") {
    const std::string text = infiniband_text(6, 1, 1, "memlock = '8MiB'");
    const Result small =
        Simulation::from_text(text +
                              "[[traffic]]\npattern = 'all-to-all'\nsize = '20KiB'\ncount = 100\n")
            .run();
    check_all_on(small, "verbs");
    CHECK(texts_of(small, "log").empty());

    const Result large = Simulation::from_text(text + stream_text("16MiB", 3)).run();
    check_all_on(large, "verbs");
    CHECK(texts_of(large, "log").size() == 1);
    CHECK(mentions(texts_of(large, "log"), "the locked-memory limit is 8 MiB"));
}

TEST_CASE("registered memory is sent from, in any part, and may outlive its endpoint") {
    using namespace conformance;
    const Result result = Simulation::from_text(infiniband_text(2, 2)).run([](Endpoint& self) {
        const Buffer expected = pattern(3 * large, 1);
        const Memory memory = self.allocate(expected.size());
        Buffer own = expected;
        for (const std::size_t offset : {std::size_t{0}, large, 2 * large}) {
            const Bytes part = bytes(memory).subspan(offset, large);
            if (self.rank() == 0) {
                const Registration registration = self.register_memory(own);
                expect_ok(self.send(1, 0, bytes(own).subspan(offset, large)).wait());
                expect_ok(self.recv(1, 0, part).wait());
            } else {
                expect_ok(self.recv(0, 0, part).wait());
                expect_ok(self.send(0, 0, part).wait());
            }
        }
        expect(same(bytes(memory), expected) && self.stats().pending_requests == 0);
        expect_ok(self.close());
    });
    check_all_on(result, "verbs");
}

}  // namespace
}  // namespace shunt::sim
