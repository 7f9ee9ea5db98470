#include "tests/selector/fixture.hpp"

namespace shunt::test {

TEST_CASE("each row of two-networks.toml takes the networks that it states") {
    struct Row {
        const char *flags, *one_host, *two_hosts, *control;
    };
    const Row row = GENERATE(values<Row>(
        {{"", "shm", "verbs ib0", "eth0"},
         {"--mca btl tcp,self", "tcp lo", "tcp ib0, tcp eth0", "eth0"},
         {"--mca btl tcp,self --mca btl_tcp_if_include ib0", "tcp lo", "tcp ib0", "eth0"},
         {"--mca btl openib,self", "verbs ib0", "verbs ib0", "eth0"},
         {"--mca btl openib", "verbs ib0", "verbs ib0", "eth0"},
         {"--enable ethernet", "shm", "tcp eth0", "eth0"},
         {"--disable ib", "shm", "tcp eth0", "eth0"},
         {"--enable ib:tcp", "shm", "tcp ib0", "eth0"},
         {"--interface ib0", "shm", "verbs ib0", "ib0"},
         {"--enable shm", "shm", "", "eth0"},
         // And other spellings.
         {"--enable IPoIB", "shm", "tcp ib0", "eth0"},
         {"--mca btl ^openib,vader", "tcp lo", "tcp ib0, tcp eth0", "eth0"},
         {"--mca btl_openib_if_exclude mlx4_0:1", "shm", "tcp ib0, tcp eth0", "eth0"},
         {"--mca oob_tcp_if_exclude eth0", "shm", "verbs ib0", "ib0"},
         {"--interface mlx4_0 --control-interface eth*", "shm", "verbs ib0", "eth0"},
         {"--exclude-interface 172.16.0.0/12", "shm", "tcp eth0", "eth0"}}));
    INFO(row.flags);
    const sim::Cluster cluster = scenario("two-networks");
    const Route near = route(cluster, 0, 1, row.flags), far = route(cluster, 0, 2, row.flags);
    CHECK(ways(near.rails) == row.one_host);
    CHECK(near.standby.empty());
    CHECK(near.control.transport == "unix");
    CHECK(ways(far.rails) == row.two_hosts);
    CHECK(far.control.port == row.control);
    CHECK(ways(route(cluster, 2, 2, row.flags).rails) == "self");
}

TEST_CASE("by default verbs carries the data, and TCP over ib0 and then eth0 stands by") {
    const Route found = route(scenario("two-networks"), 0, 2);
    CHECK(found.rails == std::vector<RailInfo>{{"verbs",
                                                "ib0",
                                                "ib0",
                                                "172.20.1.1",
                                                "172.20.1.2",
                                                "rdmacm",
                                                2048,
                                                20,
                                                16,
                                                1,
                                                {"cm", "oob"}}});
    CHECK(ways(found.standby) == "tcp ib0, tcp eth0");
    CHECK(reasons(found) == "shm: rank 2 is on another host than rank 0");
}

TEST_CASE("two TCP rails share by speed") {
    const Route found = route(scenario("two-networks"), 0, 2, "--enable tcp");
    REQUIRE(found.rails.size() == 2);
    CHECK(found.rails[0].share == Approx(16.0 / 17).margin(0.005));
    CHECK(found.rails[1].share == Approx(1.0 / 17).margin(0.005));
}

TEST_CASE("without a route, each option has its reason and remedy") {
    CHECK(reasons(route(scenario("two-networks"), 0, 2, "--enable shm")) ==
          "shm: rank 2 is on another host than rank 0; "
          "verbs: ib0 is ruled out by --enable shm (add ib:verbs to --enable); "
          "tcp: eth0 is ruled out by --enable shm (add eth:tcp to --enable); "
          "tcp: ib0 is ruled out by --enable shm (add ib:tcp to --enable)");
}

TEST_CASE("xrc.toml gets the handshakes that it states") {
    sim::Cluster cluster = scenario("xrc");
    const auto handshake = [&](const std::string& line) {
        return route(cluster, 0, 8, line).rails.at(0).handshake;
    };
    CHECK(handshake("--handshake oob") == "oob");
    CHECK(handshake("--handshake xoob") == "xoob");
    CHECK(handshake("--mca btl_openib_cpc_include xoob") == "xoob");
    CHECK(handshake("--mca btl_openib_cpc_exclude udcm") == "oob");
    CHECK(handshake("--handshake rdmacm,oob,cm") == "oob");
    CHECK(handshake("") == "cm");
    CHECK_THAT(reasons(route(cluster, 0, 8)),
               Contains("ib0 has no IP address, which rdmacm needs"));

    const Route fallback = route(cluster, 0, 8, "--handshake rdmacm");
    CHECK(ways(fallback.rails) == "tcp eth0");
    CHECK_THAT(reasons(fallback), Contains("rdmacm needs (give it one, or use --handshake cm)"));

    SECTION("xoob is the default only when RC needs more queue pairs than there are") {
        cluster.hosts[0].ports[1].port.max_queue_pairs = 192;
        CHECK(handshake("") == "cm");
        cluster.hosts[0].ports[1].port.max_queue_pairs = 191;
        CHECK(handshake("") == "xoob");
    }
    SECTION("xoob declines an adapter without XRC") {
        cluster.hosts[1].ports[1].port.xrc = false;
        CHECK_THAT(reasons(route(cluster, 0, 8, "--handshake xoob")),
                   Contains("ib0 of rank 8 has no XRC"));
    }
}

TEST_CASE("a queue pair gets the least of both ports and the cap") {
    const auto rates = [cluster = scenario("mixed-rates")](Peer from, Peer to, const char* line) {
        const RailInfo rail = route(cluster, from, to, line).rails.at(0);
        return std::pair(rail.gbps, rail.payload_gbps);
    };
    CHECK(rates(0, 3, "") == std::pair(10.0, 8.0));
    CHECK(rates(3, 1, "") == std::pair(10.0, 8.0));
    CHECK(rates(0, 2, "") == std::pair(20.0, 16.0));
    CHECK(rates(0, 2, "--rate 5Gb/s") == std::pair(5.0, 4.0));
    CHECK(ways(route(scenario("mixed-rates"), 0, 2, "--rate 1Gb/s").rails) == "verbs ib0");
    CHECK(rates(0, 3, "--rate 15Gb/s") == std::pair(10.0, 8.0));
    CHECK(rates(0, 3, "--rate off") == std::pair(20.0, 8.0));
}

TEST_CASE("a pair uses PSM when both ranks hold a context") {
    sim::Cluster cluster = scenario("contexts-two-hosts");
    const auto over_psm = [&] {
        int pairs = 0;
        for (Peer from = 0; from < 32; ++from) {
            for (Peer to = 32; to < 64; ++to) {
                pairs += route(cluster, from, to).rails.at(0).transport == "ofi" ? 1 : 0;
            }
        }
        return pairs;
    };
    CHECK(over_psm() == 256);
    CHECK(ways(route(cluster, 16, 32).rails) == "tcp ib0");
    CHECK_THAT(reasons(route(cluster, 16, 32)), Contains("ib0 of rank 16 ran out of PSM contexts"));
    CHECK(ways(route(cluster, 7, 32, "--max-contexts 8").rails) == "ofi ib0");
    CHECK_THAT(reasons(route(cluster, 8, 32, "--max-contexts 8")), Contains("allows the job 8"));
    CHECK(ways(route(cluster, 31, 63, "--ofi-provider tcp").rails) == "ofi ib0");
    CHECK(ways(route(cluster, 0, 31, "--mca btl sm --mca mtl psm").rails) == "shm");
    CHECK(ways(route(cluster, 0, 32, "--mca btl sm --mca mtl psm").rails) == "ofi ib0");
    CHECK(ways(route(cluster, 0, 32, "--mca mtl ^ofi").rails) == "ofi ib0");
    CHECK(ways(route(cluster, 0, 32, "--mca mtl ^psm").rails) == "tcp ib0");

    for (sim::Host& host : cluster.hosts) {
        host.ports.push_back(sim::HostPort(host.ports[0]));
        host.ports[1].port.name = "ib1";
    }
    CHECK(over_psm() == 1024);
}

}  // namespace shunt::test
