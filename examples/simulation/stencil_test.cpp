// Tests a program's own rank function on a simulated cluster, while a cable is pulled.
// Link it with shunt::sim and Catch2's main.
#include <catch2/catch.hpp>
#include <shunt/sim.hpp>

#include "../stencil.hpp"

using namespace std::chrono_literals;

constexpr const char* cluster = R"(
[[network]]
name = "fast"
type = "eth"

[[network]]
name = "spare"
type = "eth"

[[host]]
name = "node"
count = 4
port = [
  { name = "eth0", network = "fast", speed = "25Gb/s", address = "10.0.0.1/24" },
  { name = "eth1", network = "spare", speed = "1Gb/s", address = "10.0.1.1/24" },
]
)";

TEST_CASE("the stencil gets the right answer although a port fails") {
    auto simulation = shunt::sim::Simulation::from_text(cluster);
    simulation.inject({.kind = "link-down", .at = 1ms, .port = "node1:eth0"});

    std::vector<long> wrong_cells(simulation.ranks(), -1);
    const shunt::sim::Result result = simulation.run(
        [&](shunt::Endpoint& self) { wrong_cells[self.rank()] = stencil::run_rank(self); },
        {.seed = GENERATE(1U, 2U, 3U)});

    INFO(shunt::sim::text_report(result));
    CHECK(result.passed());
    CHECK(result.failovers > 0);
    CHECK(wrong_cells == std::vector<long>(4, 0));
}
