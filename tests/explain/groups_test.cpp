#include <random>

#include "cli/explain/planned.hpp"
#include "tests/selector/fixture.hpp"

namespace shunt::test {

namespace {

std::string some_cluster(unsigned seed) {
    std::mt19937 dice(seed);
    const auto number = [&](unsigned least, unsigned most) {
        return std::to_string(least + dice() % (most - least + 1));
    };
    std::string text = R"(network = [{ name = "n0", type = "eth" }, { name = "n1", type = "ib" },
                                     { name = "n2", type = "ib" }])";
    for (int host = 0; host < 4; ++host) {
        text += "\n[[host]]\nname = 'h" + std::to_string(host) + "-'\ncount = " + number(1, 3);
        text += "\nranks = " + number(1, 3);
        text += "\nport = [{ name = 'e', network = 'n0', address = '10.0." + number(0, 2);
        text += '.' + number(1, 9);
        text += '/' + number(23, 24) + "' },\n";
        text += "{ name = 'i', network = 'n" + number(1, 2);
        text += "', numa = " + number(0, 1);
        text += ", speed = '" + number(1, 2) + "0G', ";
        text += dice() % 2 == 0 ? "verbs = 'v' }]" : "psm_contexts = 2 }]";
    }
    return text;
}

/// How many pairs take each set of rails, and with how many rejections.
std::map<std::string, std::uint64_t> census(const std::vector<cli::Group>& groups) {
    std::map<std::string, std::uint64_t> counts;
    for (const cli::Group& group : groups) {
        const Route& route = group.example.route;
        counts[ways(route.rails) + '/' + ways(route.standby) + '/' +
               std::to_string(route.rejected.size())] += group.pairs;
    }
    return counts;
}

}  // namespace

TEST_CASE("planning by kinds of rank counts the same routes as planning every pair") {
    for (unsigned seed = 0; seed < 60; ++seed) {
        INFO(some_cluster(seed));
        const sim::Cluster cluster = sim::parse_cluster(some_cluster(seed));
        const std::string line = seed % 3 == 0 ? "--mca btl_tcp_if_exclude 10.0.0.0/29" : "";
        std::vector<cli::PairRoute> every;
        for (Peer from = 0; from < cluster.ranks(); ++from) {
            for (Peer to = from + 1; to < cluster.ranks(); ++to) {
                every.push_back({from, to, route(cluster, from, to, line)});
            }
        }
        REQUIRE(census(cli::plan_groups(cluster, settings(line).policy)) ==
                census(cli::group_routes(every)));
    }
}

TEST_CASE("4,096 hosts that each have a subnet of their own are one group") {
    std::string text = "network = { name = 'lan', type = 'eth' }\n";
    for (int host = 0; host < 4096; ++host) {
        text += "[[host]]\nname = 'h" + std::to_string(host) +
                "'\nport = { name = 'e', network = 'lan', address = 'fd00:" + std::to_string(host) +
                "::1/64' }\n";
    }
    const auto groups = cli::plan_groups(sim::parse_cluster(text), {});
    REQUIRE(groups.size() == 1);
    CHECK(groups[0].pairs == 4096 * 4095 / 2);
    CHECK(ways(groups[0].example.route.rails) == "tcp e");
}

}  // namespace shunt::test
