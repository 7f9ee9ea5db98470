// The answers that the reference cluster files state, with their traffic running.
#include "tests/support/process.hpp"
#include "tests/verbs/fixture.hpp"

namespace shunt::sim {
namespace {

TEST_CASE("two-networks.toml carries its traffic where its table says") {
    const auto run = [](const Options& options) {
        return scenario("two-networks").run(RunOptions{.options = options});
    };
    const Result by_default = run({});
    check_all_on(by_default, "verbs");
    CHECK(bytes_on(by_default, "shm") > 0);

    const Result openib = run({.mca = {{"btl", "openib,self"}}});
    check_all_on(openib, "verbs");
    CHECK(bytes_on(openib, "shm") == 0);

    check_all_on(run({.interface = "ib0"}), "verbs");
    check_all_on(run({.enable = "ethernet"}), "tcp");
    check_all_on(run({.enable = "ib:tcp"}), "tcp");
    check_all_on(run({.mca = {{"btl", "tcp,self"}}}), "tcp");
}

TEST_CASE("xrc.toml needs the queue pairs that it states") {
    const auto most_pairs = [](const Options& options, const char* transport) {
        const Result result = scenario("xrc").run(RunOptions{.options = options});
        check_all_on(result, transport);
        return std::ranges::max(result.hosts, {}, &Result::Host::queue_pairs).queue_pairs;
    };
    CHECK(most_pairs({.handshake = "oob"}, "verbs") == 192);
    CHECK(most_pairs({.handshake = "xoob"}, "verbs") <= 48);
    CHECK(most_pairs({.mca = {{"btl_openib_cpc_include", "xoob"}}}, "verbs") <= 48);
    CHECK(most_pairs({}, "verbs") == 192);
    CHECK(most_pairs({.handshake = "rdmacm"}, "tcp") == 0);
    CHECK(live_route(scenario("xrc"), 0, 8).rails.at(0).handshake == "cm");
}

TEST_CASE("mixed-rates.toml shares the slow port, and spares the flow beside it") {
    CHECK(live_route(scenario("mixed-rates"), 0, 3).rails.at(0).gbps == 10);
    CHECK(live_route(scenario("mixed-rates"), 0, 2).rails.at(0).gbps == 20);
    for (const char* handshake : {"rdmacm", "cm", "oob"}) {
        CAPTURE(handshake);
        const Result shared = scenario("mixed-rates").run({.options = {.handshake = handshake}});
        check_all_on(shared, "verbs");
        CHECK(shared.flows[0].gbps + shared.flows[1].gbps >= 7);
        CHECK(shared.flows[2].gbps >= 10.5);
        // The slowest twentieth includes connecting, and holds only some fifteen messages.
        CHECK(shared.flows[2].worst_gbps >= 9.5);
    }
    const Result flooded = scenario("mixed-rates").run({.options = {.rate = "off"}});
    check_all_on(flooded, "verbs");
    CHECK(flooded.flows[2].worst_gbps < 4.5);
    CHECK(flooded.flows[2].gbps == Approx(8).margin(1));
}

TEST_CASE("failover.toml moves to Ethernet, back, and to Ethernet again") {
    const Result result = scenario("failover").run();
    check_delivered(result);
    CHECK(bytes_on(result, "verbs") > 0);
    CHECK(bytes_on(result, "tcp") > 0);
    CHECK(result.longest_stall <= 250ms);
    std::vector<std::string> kinds;
    for (const Result::Moment& moment : result.timeline) {
        if (moment.rank != 0 || (moment.kind != "failover" && moment.kind != "failback")) continue;
        kinds.push_back(moment.kind);
        if (moment.kind == "failback") CHECK(moment.time < 120ms + 500ms);
    }
    CHECK(kinds == std::vector<std::string>{"failover", "failback", "failover"});
}

TEST_CASE("only rdmacm learns of an SDR link between two DDR switches, and explain says so") {
    const std::string file = SHUNT_SOURCE_DIR "/tests/verbs/slow-link.toml";
    const RailInfo known = live_route(Simulation::from_file(file), 0, 1).rails.at(0);
    CHECK(known.gbps == 10);
    CHECK(known.path_rate_known);
    const RailInfo unknown =
        live_route(Simulation::from_file(file), 1, 0, {.handshake = "cm"}).rails.at(0);
    CHECK(unknown.gbps == 20);
    CHECK_FALSE(unknown.path_rate_known);

    const Result result = Simulation::from_file(file).run();
    check_all_on(result, "verbs");
    CHECK(result.flows[0].gbps > 7);
    CHECK(result.hosts[0].ports[0].blocked == 0ns);
    CHECK(Simulation::from_file(file)
              .run({.options = {.handshake = "cm"}})
              .hosts[0]
              .ports[0]
              .blocked > 0ns);

    const auto explained = [&](const std::string& handshake) {
        return test::run({test::program("shunt"), "explain", file, "--handshake", handshake}).out;
    };
    CHECK_THAT(explained("rdmacm"),
               Catch::Contains("10 Gb/s signalling, 8 payload, handshake rdmacm") &&
                   !Catch::Contains("unknown"));
    CHECK_THAT(explained("cm"),
               Catch::Contains("20 Gb/s signalling") && Catch::Contains("path's rate unknown"));
}

}  // namespace
}  // namespace shunt::sim
