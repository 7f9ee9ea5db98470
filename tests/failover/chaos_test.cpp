#include <catch2/catch.hpp>
#include <shunt/sim.hpp>

using namespace shunt;

namespace {

sim::Result run(const std::string& cluster, std::uint64_t seed, sim::Chaos chaos) {
    const std::string file = SHUNT_SOURCE_DIR "/tests/failover/clusters/" + cluster + ".toml";
    sim::Result result = sim::Simulation::from_file(file).run({.seed = seed, .chaos = chaos});
    INFO("shunt sim " << file << " --seed " << seed
                      << (chaos == sim::Chaos::kill ? " --chaos=kill" : " --chaos"));
    CAPTURE(result.failures);
    CHECK(result.passed());
    CHECK(result.lost + result.duplicated + result.reordered + result.corrupted == 0);
    if (chaos != sim::Chaos::kill) CHECK(result.delivered == result.sent);
    return result;
}

const std::vector<std::string> clusters{
    "one-rail", "split-control", "three-rails",  "two-rails",  "unequal",
    "verbs-cm", "verbs-mixed",   "verbs-rdmacm", "verbs-roce", "verbs-xoob"};

}  // namespace

TEST_CASE("every message is delivered under chaos, and most runs replay data") {
    int runs = 0, replayed = 0;
    for (const std::string& cluster : clusters) {
        for (std::uint64_t seed = 1; seed <= 50; ++seed, ++runs) {
            if (run(cluster, seed, sim::Chaos::faults).replayed_bytes > 0) ++replayed;
        }
    }
    CHECK(2 * replayed >= runs);
}

TEST_CASE("seeds that once found a bug") {
    // A reset that met a dial was taken for the peer's death.
    for (const std::uint64_t seed : {572, 1091, 1117, 1318, 1562, 1844, 1877, 2183, 2500, 2901}) {
        run("one-rail", seed, sim::Chaos::faults);
    }
    // A second rail came while the first was booked with fragments that nobody had receipted.
    run("unequal", 2873, sim::Chaos::faults);
    // The counters of a rank were read after it was killed while closing a rail.
    run("verbs-xoob", 194, sim::Chaos::kill);
}

TEST_CASE("every request ends, and nothing is misdelivered, when ranks are killed too") {
    for (const std::string& cluster : clusters) {
        for (std::uint64_t seed = 1; seed <= 12; ++seed) run(cluster, seed, sim::Chaos::kill);
    }
}
