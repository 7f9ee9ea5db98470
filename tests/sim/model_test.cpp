#include <set>

#include "tests/sim/fixture.hpp"

namespace shunt::sim {
namespace {

TEST_CASE("a seed repeats its history, and other seeds have others") {
    Simulation simulation = Simulation::from_file(two_rails_file);
    const Chaos chaos = GENERATE(Chaos::off, Chaos::faults, Chaos::kill);
    std::set<std::string> digests;
    for (std::uint64_t seed = 1; seed <= 4; ++seed) {
        const Result result = simulation.run({.seed = seed, .chaos = chaos});
        CHECK(text_report(simulation.run({.seed = seed, .chaos = chaos})) == text_report(result));
        digests.insert(result.digest);
    }
    CHECK(digests.size() == 4);
}

TEST_CASE("a stream's simulated rate is within a tenth of its link's") {
    const int gbps = GENERATE(1, 10, 25);
    std::string text = cluster_text(2, 1) + stream_text("1MiB", 64);
    text.replace(text.find("10Gb/s"), 2, std::to_string(gbps));
    const Result result = Simulation::from_text(text).run();
    REQUIRE(result.flows.size() == 1);
    CHECK(result.flows[0].gbps > 0.9 * gbps);
    CHECK(result.flows[0].gbps < gbps);
}

TEST_CASE("a link between switches bounds the rate, and holds the sender back") {
    const Result result = Simulation::from_text(R"(
        network = [{ name = "a", type = "eth" }, { name = "b", type = "eth" }]
        link = [{ between = ["a", "b"], speed = "1Gb/s" }]
        [[host]]
        name = "left"
        port = [{ name = "eth0", network = "a", speed = "10Gb/s", address = "10.0.0.1/24" }]
        [[host]]
        name = "right"
        port = [{ name = "eth0", network = "b", speed = "10Gb/s", address = "10.0.0.2/24" }]
    )" + stream_text("1MiB", 16))
                              .run();
    check_passed(result);
    CHECK(result.flows.at(0).gbps == Approx(0.95).margin(0.05));
    CHECK(result.hosts[0].ports[0].blocked > result.virtual_time / 2);
}

TEST_CASE("each pattern sends what it should") {
    const auto [pattern, lanes] = GENERATE(table<std::string, unsigned>(
        {{"'all-to-all'", 30}, {"'ring'", 6}, {"'halo'", 12}, {"'incast'\nto = 2", 5}}));
    const Result result =
        Simulation::from_text(cluster_text(3, 1, 2) + "[[traffic]]\npattern = " + pattern +
                              "\nsize = '70KiB'\ncount = 3\n")
            .run();
    check_passed(result);
    CHECK(result.delivered == 3 * lanes);
    CHECK(result.rounds.size() == (pattern == "'halo'" ? 1 : 0));
}

}  // namespace
}  // namespace shunt::sim
