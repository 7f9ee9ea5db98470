// Verbs rails in the simulator, with their handshakes and their wires at fault.
#include "tests/verbs/fixture.hpp"

namespace shunt::sim {
namespace {

const std::string all_to_all = "[[traffic]]\npattern = 'all-to-all'\nsize = '100KiB'\ncount = 2\n";

TEST_CASE("each handshake survives each of its messages being dropped, repeated and delayed") {
    const std::map<std::string, std::vector<std::string>> messages{
        {"oob", {"propose", "agree", "oob request", "oob response", "oob ack"}},
        {"xoob", {"propose", "agree", "xoob request", "xoob response", "xoob join", "xoob joined"}},
        {"cm", {"propose", "agree", "cm REQ", "cm REP", "cm RTU"}},
        {"rdmacm", {"propose", "agree", "rdmacm connect", "rdmacm accept", "rdmacm establish"}}};
    for (const auto& [handshake, names] : messages) {
        for (const std::string& message : names) {
            for (const char* action :
                 {"'drop'", "'repeat'", "'delay'\nlatency = '60ms'", "'delay'\nlatency = '4s'"}) {
                CAPTURE(handshake, message, action);
                std::string text = infiniband_text(2, 1, 2) + all_to_all;
                for (int rank = 0; rank < 4; ++rank) {
                    text += fmt::format(
                        "[[fault]]\nat = '0s'\nkind = 'drop-handshake'\nrank = {}\nmessage = "
                        "'{}'\naction = {}\n",
                        rank, message, action);
                }
                const Result result = Simulation::from_text(text).run(
                    {.options = {.enable = "verbs", .handshake = handshake}});
                check_all_on(result, "verbs");
                // A fault that met no message gets a warning, and not every rank sends each.
                CHECK(result.warnings.size() < 4);
                CHECK(result.failovers == 0);
            }
        }
    }
}

TEST_CASE("cm tells a dialler to wait when it is busy, and says goodbye") {
    const Result result =
        Simulation::from_text(
            infiniband_text(17, 1) +
            "[[traffic]]\npattern = 'incast'\nto = 0\nsize = '100KiB'\ncount = 2\n")
            .run({.options = {.enable = "verbs", .handshake = "cm"}});
    check_all_on(result, "verbs");
    std::vector<std::string> seen;
    for (const Result::Handshake& handshake : result.handshakes) {
        for (const auto& message : handshake.messages) seen.push_back(message.text);
    }
    for (const char* name : {"REQ", "MRA", "REP", "RTU", "DREQ", "DREP"}) {
        CAPTURE(name);
        CHECK(std::ranges::count(seen, std::string("cm ") + name) > 0);
    }
}

TEST_CASE("a handshake that gets no answer gives way to the next, and the route says so") {
    Simulation simulation = Simulation::from_text(infiniband_text(2, 1));
    for (const Peer rank : {0, 1})
        simulation.inject(
            {.kind = "drop-handshake", .rank = rank, .message = "rdmacm", .count = 1000});
    const Route route = live_route(std::move(simulation), 0, 1, {.enable = "verbs"});
    CHECK(route.rails.at(0).handshake == "cm");
    CHECK(mentions(reasons(route), "the rdmacm handshake got no answer"));
}

TEST_CASE("a rail whose handshake has stopped answering comes back with the next") {
    Simulation simulation = Simulation::from_text(
        infiniband_text(2, 1) + stream_text("10KiB", 400) + "interval = '10ms'\n");
    simulation.inject({.kind = "qp-error", .at = 50ms, .port = "node1:ib0"});
    for (const Peer rank : {0, 1})
        simulation.inject({.kind = "drop-handshake",
                           .at = 40ms,
                           .rank = rank,
                           .message = "rdmacm",
                           .count = 1000});
    const Result result = simulation.run();
    check_delivered(result);
    CHECK(result.failbacks == 2);
}

TEST_CASE("traffic moves between verbs rails, to TCP, and back, whatever broke") {
    for (const char* handshake : handshakes) {
        for (const std::string kind : {"link-down", "black-hole", "qp-error"}) {
            for (const int ports : {1, 2}) {
                CAPTURE(handshake, kind, ports);
                Simulation simulation = Simulation::from_text(
                    infiniband_text(2, ports) + stream_text("300KiB", 300) + "interval = '10ms'\n");
                simulation.inject(
                    {.kind = kind,
                     .at = 50ms,
                     .duration = kind == "qp-error" ? std::nullopt : std::optional(300ms),
                     .port = "node1:ib0"});
                const Result result = simulation.run({.options = {.handshake = handshake}});
                check_delivered(result);
                CHECK(result.failovers > 0);
                CHECK(result.failbacks > 0);
                CHECK(result.longest_stall < 250ms);
                CHECK((bytes_on(result, "tcp") > 0) == (ports == 1));
            }
        }
    }
}

TEST_CASE("a frozen rank is no failure of its rail, and holds up nobody on its XRC queue pair") {
    const std::string flood =
        "[[traffic]]\npattern = 'stream'\nfrom = 0\nsize = '8KiB'\ncount = 2000\nstart = "
        "'20ms'\nto = ";
    Simulation simulation = Simulation::from_text(infiniband_text(2, 1, 2) + all_to_all + flood +
                                                  "2\n" + flood + "3\n");
    simulation.inject({.kind = "freeze", .at = 15ms, .duration = 2s, .rank = 2});
    const Result result = simulation.run({.options = {.handshake = "xoob"}});
    check_all_on(result, "verbs");
    CHECK(result.failovers == 0);
    CHECK(result.flows[0].gbps < 0.1);
    CHECK(result.flows[1].gbps > 5);
}

TEST_CASE("an XRC receive queue pair outlives the rank that made it") {
    const Result result =
        Simulation::from_text(infiniband_text(2, 1, 2))
            .run(
                [](Endpoint& self) {
                    const auto exchange = [&](Peer peer) {
                        if (self.rank() == 0)
                            self.send(peer, 0, ConstBytes{}, {.synchronous = true}).wait().check();
                        if (self.rank() == peer) self.recv(any_peer, 0, Bytes{}).wait().check();
                    };
                    exchange(2);
                    exchange(3);
                    self.sleep_for(self.rank() == 2 ? 100ms : 500ms).wait().check();
                    exchange(3);
                },
                {.options = {.enable = "verbs", .handshake = "xoob"}});
    check_delivered(result);
    CHECK(result.hosts[1].queue_pairs == 3);
    CHECK(texts_of(result, "rail_failed").empty());
}

}  // namespace
}  // namespace shunt::sim
