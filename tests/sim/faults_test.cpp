#include "tests/sim/fixture.hpp"

namespace shunt::sim {
namespace {

constexpr int messages = 40;

Result stream_with(int ports, const std::vector<FaultSpec>& faults) {
    Simulation simulation =
        Simulation::from_text(cluster_text(2, ports) + stream_text("256KiB", messages));
    for (const FaultSpec& fault : faults) simulation.inject(fault);
    return simulation.run();
}

TEST_CASE("every message is delivered through a fault that heals") {
    FaultSpec fault = GENERATE(values<FaultSpec>(
        {{.kind = "link-down", .port = "node1:eth0"},
         {.kind = "black-hole", .port = "node0:eth0"},
         {.kind = "black-hole", .port = "node0:eth0", .direction = "in"},
         {.kind = "loss", .port = "node1:eth0", .probability = 0.1},
         {.kind = "slow", .port = "node1:eth0", .speed = "10Mb/s", .latency = 5ms},
         {.kind = "reset", .port = "node0:eth0"},
         {.kind = "reset", .rank = 1},
         {.kind = "partition", .hosts = {"node1"}},
         {.kind = "freeze", .rank = 1}}));
    fault.at = 2ms;
    fault.duration = 2s;
    const int ports = GENERATE(1, 2);
    CAPTURE(fault.kind, ports);
    const Result result = stream_with(ports, {fault});
    check_passed(result);
    CHECK(result.delivered == messages);
    CHECK(result.warnings.empty());
}

TEST_CASE("a dead rail's unacknowledged data is replayed on the other") {
    const Result result = stream_with(
        2, {{.kind = GENERATE("link-down", "black-hole"), .at = 2ms, .port = "node1:eth0"}});
    check_passed(result);
    CHECK(result.delivered == messages);
    CHECK(result.failovers > 0);
    CHECK(result.replayed_bytes > 0);
}

TEST_CASE("a frozen process's kernel acknowledges, so no rail is blamed") {
    const Result result =
        stream_with(2, {{.kind = "freeze", .at = 2ms, .duration = 5s, .rank = 1}});
    check_passed(result);
    CHECK(std::ranges::count(result.timeline, "rail_failed", &Result::Moment::kind) == 0);
}

TEST_CASE("a lost handshake message is shown, and the handshake is tried again") {
    const std::string message = GENERATE("greeting", "hello", "welcome");
    const Result result =
        stream_with(1, {{.kind = "drop-handshake", .rank = 0, .message = message},
                        {.kind = "drop-handshake", .rank = 1, .message = message}});
    check_passed(result);
    std::vector<std::string> dropped;
    for (const Result::Handshake& handshake : result.handshakes) {
        for (const auto& one : handshake.messages)
            if (one.dropped) dropped.push_back(one.text);
    }
    CHECK(mentions(dropped, message));
}

TEST_CASE("an action that cannot be carried out is refused") {
    Simulation simulation = Simulation::from_text(cluster_text(2, 1));
    const auto inject = [&](const char* message, const char* action, std::optional<Duration> late) {
        simulation.inject({.kind = "drop-handshake",
                           .rank = 0,
                           .latency = late,
                           .message = message,
                           .action = action});
    };
    CHECK_NOTHROW(inject("cm REQ", " Delay", 1ms));
    CHECK_THROWS_WITH(inject("cm REQ", "delay", {}), Catch::Contains("latency"));
    CHECK_THROWS_WITH(inject("cm REQ", "", 1ms), Catch::Contains("never arrives"));
    CHECK_THROWS_WITH(inject("cm REQ", "twice", {}), Catch::Contains("repeat"));
    CHECK_THROWS_WITH(inject("Hello", "repeat", {}), Catch::Contains("can only be dropped"));
}

TEST_CASE("sends fail, and nothing counts as lost, when the peer is gone for good") {
    const Result result = stream_with(
        1, {GENERATE(values<FaultSpec>({{.kind = "kill", .at = 2ms, .rank = 1},
                                        {.kind = "link-down", .at = 2ms, .port = "node1:eth0"},
                                        {.kind = "partition", .at = 2ms, .hosts = {"node0"}}}))});
    check_passed(result);
    CHECK(result.failed > 0);
    CHECK(result.delivered < messages);
    CHECK(result.lost == 0);
}

TEST_CASE("a fault that meets no traffic gets a warning") {
    const Result result = stream_with(1, {{.kind = "qp-error", .at = 1ms, .rank = 0},
                                          {.kind = "link-down", .at = 1h, .port = "node0:eth0"}});
    check_passed(result);
    CHECK(mentions(result.warnings, "qp-error of rank 0"));
    CHECK(mentions(result.warnings, "the run ended first"));
}

TEST_CASE("chaos loses nothing, and most seeds replay data") {
    Simulation simulation = Simulation::from_file(two_rails_file);
    constexpr std::uint64_t seeds = 30;
    std::uint64_t replaying = 0;
    for (std::uint64_t seed = 1; seed <= seeds; ++seed) {
        const Result result = simulation.run({.seed = seed, .chaos = Chaos::faults});
        check_passed(result);
        CHECK(result.delivered == 2448);
        replaying += result.replayed_bytes > 0 ? 1 : 0;
        check_passed(simulation.run({.seed = seed, .chaos = Chaos::kill}));
    }
    CHECK(replaying >= seeds / 2);
}

}  // namespace
}  // namespace shunt::sim
